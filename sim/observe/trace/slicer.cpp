#include "sim/observe/trace/slicer.h"

#include "sim/observe/debug/instruction_names.h"

namespace tilesim {

void Slicer::on_fetch(const DynamicInstruction& inst) {
  cores_[inst.core].sequenced = inst.fetched;
}

void Slicer::on_issue(const DynamicInstruction& inst) {
  sequence_until(inst, inst.issued);
  if (inst.role != UnitRole::sequencer) {
    track(inst.unit_id()).issued.push_back(inst.issued);
    on_unfinished(inst.unit_id(), inst.issued, 1);
  } else if (retires(inst)) {
    unretired_[inst.number] = inst.issued;
    on_unfinished({inst.core}, inst.issued, 1);
  } else if (inst.decoded.is_ordering()) {
    pair_up(inst);
  } else if (inst.decoded.opcode == Opcode::halt) {
    cores_[inst.core].sequenced = kNever;
  }
}

void Slicer::on_end(const DynamicInstruction& inst) {
  Track& own = track(inst.unit_id());
  if (!retires(inst)) {
    own.issued.pop_front();
    on_unfinished(inst.unit_id(), inst.end, -1);
  }
  if (inst.decoded.is_ordering()) return pair_up(inst);
  add(inst, {inst.unit, std::max(inst.start, std::exchange(own.busy_until, inst.end)), inst.end});
}

void Slicer::on_stall(const DynamicInstruction& inst, Unit unit, Stall cause, Cycles since,
                      Cycles now) {
  if (unit == Unit::sequencer) {
    sequence_until(inst, since);
    cores_[inst.core].sequenced = now;
  }
  add(inst, {unit, since, now, cause});
}

void Slicer::on_retire(const DynamicInstruction& inst) {
  unretired_.erase(inst.number);
  on_unfinished({inst.core}, inst.end, -1);
}

Cycles Slicer::horizon() const {
  Cycles earliest = kNever;
  if (!unretired_.empty()) earliest = std::min(earliest, unretired_.begin()->second);
  for (const auto& [number, core] : cores_) {
    earliest = std::min(earliest, core.sequenced);
    for (const Track& each : core.tracks) {
      if (!each.issued.empty()) earliest = std::min(earliest, each.issued.front());
    }
  }
  return earliest;
}

void Slicer::add(const DynamicInstruction& inst, Slice slice) {
  slice.core = inst.core;
  on_slice(inst, slice);
  if (slice.length() == Cycles(0)) return;  // a viewer cannot attach an arrow to it
  Track& own = track(slice.unit_id());
  own.last = slice;
  if (slice.stall) return;
  for (const Slice& origin : own.awaited) on_link(origin, slice);
  own.awaited.clear();
}

void Slicer::sequence_until(const DynamicInstruction& inst, Cycles moment) {
  Cycles& sequenced = cores_[inst.core].sequenced;
  if (moment > sequenced) add(inst, {Unit::sequencer, std::exchange(sequenced, moment), moment});
}

void Slicer::pair_up(const DynamicInstruction& inst) {
  auto& pending = signals_[inst.counter()];
  Track& own = track(inst.unit_id());
  if (inst.decoded.signals()) return pending.push_back(own.last);
  if (pending.empty()) return;  // its signal lies beyond the cycle limit
  if (const std::optional<Slice>& origin = pending.front()) own.awaited.push_back(*origin);
  pending.pop_front();
}

}  // namespace tilesim
