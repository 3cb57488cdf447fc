#include "sim/observe/sanitizer/happens_before.h"

#include "isa/encoding/table.h"

namespace tilesim {

void Horizon::include(Unit unit, int64_t number) {
  latest_[index_of(unit)] = std::max(latest_[index_of(unit)], number);
}

void Horizon::include(const Horizon& other) {
  for (size_t unit = 0; unit < kMaxUnits; ++unit) {
    latest_[unit] = std::max(latest_[unit], other.latest_[unit]);
  }
}

void HappensBefore::issue(const DynamicInstruction& inst) {
  const Instruction& instruction = inst.decoded;
  if (inst.role == UnitRole::sequencer && !instruction.is_ordering()) return;

  Horizon& sequencer = queues_[index_of(Unit::sequencer)].horizon;
  Horizon& loads = parameter_loads_.at(static_cast<size_t>(instruction.params));
  if (inst.role == UnitRole::parameters) loads.include(inst.unit, inst.number);
  if (!definition_of(instruction.opcode).block.empty()) sequencer.include(loads);

  queues_.at(index_of(inst.unit))
      .held.push_back({inst.number,
                       instruction.opcode,
                       {instruction.from, instruction.to, instruction.flag},
                       sequencer});
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t unit = 0; unit < kMaxUnits; ++unit) moved |= advance(static_cast<Unit>(unit));
  }
}

bool HappensBefore::advance(Unit unit) {
  auto& [horizon, held] = queues_.at(index_of(unit));
  if (held.empty()) return false;
  const Queued& inst = held.front();
  if (inst.opcode == Opcode::wait) {
    std::deque<Horizon>& signals = signals_[inst.counter];
    if (signals.empty()) return false;
    horizon.include(signals.front());
    signals.pop_front();
  }
  horizon.include(inst.at_issue);
  horizon.include(unit, inst.number);
  if (inst.opcode == Opcode::signal) {
    signals_[inst.counter].push_back(horizon);
  } else if (inst.opcode != Opcode::wait) {
    not_started_.emplace(inst.number, horizon);
  }
  held.pop_front();
  return true;
}

Horizon HappensBefore::take(const DynamicInstruction& inst) {
  const auto entry = not_started_.extract(inst.number);
  if (entry.empty()) throw std::logic_error("an instruction has started before its signal");
  return entry.mapped();
}

}  // namespace tilesim
