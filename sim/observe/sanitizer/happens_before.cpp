#include "sim/observe/sanitizer/happens_before.h"

#include "isa/encoding/table.h"

namespace tilesim {

void Horizon::include(UnitId unit, int64_t number) {
  latest_.resize(std::max(latest_.size(), place_of(unit) + 1), -1);
  latest_[place_of(unit)] = std::max(latest_[place_of(unit)], number);
}

void Horizon::include(const Horizon& other) {
  latest_.resize(std::max(latest_.size(), other.latest_.size()), -1);
  for (size_t i = 0; i < other.latest_.size(); ++i)
    latest_[i] = std::max(latest_[i], other.latest_[i]);
}

void HappensBefore::issue(const DynamicInstruction& inst) {
  const Instruction& instruction = inst.decoded;
  if (inst.role == UnitRole::sequencer && !instruction.is_ordering()) return;

  Core& core = cores_[inst.core];
  Horizon& sequencer = core.queues[index_of(Unit::sequencer)].horizon;
  Horizon& loads = core.parameter_loads.at(static_cast<size_t>(instruction.params));
  if (inst.role == UnitRole::parameters) loads.include(inst.unit_id(), inst.number);
  if (!definition_of(instruction.opcode).block.empty()) sequencer.include(loads);

  core.queues.at(index_of(inst.unit))
      .held.push_back(
          {inst.number, instruction.signals(), instruction.waits(), inst.counter(), sequencer});
  advance(inst.unit_id());
}

void HappensBefore::advance(UnitId first) {
  for (std::vector<UnitId> due = {first}; !due.empty();) {
    const UnitId unit = due.back();
    due.pop_back();
    auto& [horizon, held] = cores_[unit.core].queues.at(index_of(unit.unit));
    for (; !held.empty(); held.pop_front()) {
      const Queued& inst = held.front();
      if (inst.waits) {
        std::deque<Horizon>& signals = signals_[inst.counter];
        if (signals.empty()) break;
        horizon.include(signals.front());
        signals.pop_front();
      }
      horizon.include(inst.at_issue);
      horizon.include(unit, inst.number);
      if (inst.signals) {
        signals_[inst.counter].push_back(horizon);
        due.push_back(inst.counter.to);
      } else if (!inst.waits) {
        cores_[unit.core].not_started.emplace(inst.number, horizon);
      }
    }
  }
}

Horizon HappensBefore::take(const DynamicInstruction& inst) {
  const auto entry = cores_[inst.core].not_started.extract(inst.number);
  if (entry.empty()) throw std::logic_error("an instruction has started before its signal");
  return std::move(entry.mapped());
}

}  // namespace tilesim
