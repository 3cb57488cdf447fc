#include "sim/observe/sanitizer/happens_before.h"

#include "isa/encoding/table.h"

namespace tilesim {

void Horizon::include(Unit unit, int64_t number) {
  latest_[index_of(unit)] = std::max(latest_[index_of(unit)], number);
}

void Horizon::include(const Horizon& other) {
  for (size_t unit = 0; unit < kUnitCount; ++unit) {
    latest_[unit] = std::max(latest_[unit], other.latest_[unit]);
  }
}

void HappensBefore::issue(const Job& job) {
  const Instruction& instruction = job.instruction;
  if (job.unit == Unit::sequencer && !instruction.is_ordering()) return;

  Horizon& sequencer = queues_[index_of(Unit::sequencer)].horizon;
  Horizon& loads = parameter_loads_.at(static_cast<size_t>(instruction.params));
  if (job.unit == Unit::params) loads.include(job.unit, job.number);
  if (!definition_of(instruction.opcode).block.empty()) sequencer.include(loads);

  queues_.at(index_of(job.unit))
      .held.push_back({job.number,
                       instruction.opcode,
                       {instruction.from, instruction.to, instruction.flag},
                       sequencer});
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t unit = 0; unit < kUnitCount; ++unit) moved |= advance(static_cast<Unit>(unit));
  }
}

bool HappensBefore::advance(Unit unit) {
  auto& [horizon, held] = queues_.at(index_of(unit));
  if (held.empty()) return false;
  const Queued& job = held.front();
  if (job.opcode == Opcode::wait) {
    std::deque<Horizon>& signals = signals_[job.counter];
    if (signals.empty()) return false;
    horizon.include(signals.front());
    signals.pop_front();
  }
  horizon.include(job.at_issue);
  horizon.include(unit, job.number);
  if (job.opcode == Opcode::signal) {
    signals_[job.counter].push_back(horizon);
  } else if (job.opcode != Opcode::wait) {
    not_started_.emplace(job.number, horizon);
  }
  held.pop_front();
  return true;
}

Horizon HappensBefore::take(const Job& job) {
  const auto entry = not_started_.extract(job.number);
  if (entry.empty()) throw std::logic_error("an instruction has started before its signal");
  return entry.mapped();
}

}  // namespace tilesim
