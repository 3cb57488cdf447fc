#include "sim/observe/trace/slicer.h"

namespace tilesim {

void Slicer::on_fetch(const Job& job) { sequenced_ = job.fetched; }

void Slicer::on_issue(const Job& job) {
  sequence_until(job, job.issued);
  if (job.unit != Unit::sequencer) {
    track(job.unit).issued.push_back(job.issued);
  } else if (job.instruction.is_ordering()) {
    pair_up(job);
  }
}

void Slicer::on_end(const Job& job) {
  Track& own = track(job.unit);
  own.issued.pop_front();
  if (job.instruction.is_ordering()) return pair_up(job);
  add(job, {job.unit, std::max(job.start, std::exchange(own.busy_until, job.end)), job.end});
}

void Slicer::on_stall(const Job& job, Unit unit, Stall cause, Cycles since, Cycles now) {
  if (unit == Unit::sequencer) {
    sequence_until(job, since);
    sequenced_ = now;
  }
  add(job, {unit, since, now, cause});
}

Cycles Slicer::horizon() const {
  Cycles earliest = sequenced_;
  for (const Track& each : tracks_) {
    if (!each.issued.empty()) earliest = std::min(earliest, each.issued.front());
  }
  return earliest;
}

void Slicer::add(const Job& job, const Slice& slice) {
  on_slice(job, slice);
  if (slice.length() == Cycles(0)) return;  // a viewer cannot attach an arrow to it
  Track& own = track(slice.unit);
  own.last = slice;
  if (slice.stall) return;
  for (const Slice& origin : own.awaited) on_link(origin, slice);
  own.awaited.clear();
}

void Slicer::sequence_until(const Job& job, Cycles moment) {
  if (moment > sequenced_) add(job, {Unit::sequencer, std::exchange(sequenced_, moment), moment});
}

void Slicer::pair_up(const Job& job) {
  const Instruction& instruction = job.instruction;
  auto& pending = signals_[{instruction.from, instruction.to, instruction.flag}];
  Track& own = track(job.unit);
  if (instruction.opcode == Opcode::signal) return pending.push_back(own.last);
  if (pending.empty()) return;  // its signal lies beyond the cycle limit
  if (const std::optional<Slice>& origin = pending.front()) own.awaited.push_back(*origin);
  pending.pop_front();
}

}  // namespace tilesim
