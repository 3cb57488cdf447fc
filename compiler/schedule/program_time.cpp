#include "compiler/schedule/program_time.h"

#include <queue>

#include "compiler/schedule/cost_model.h"
#include "compiler/schedule/task_timeline.h"
#include "isa/encoding/table.h"
#include "isa/program/memory_map.h"
#include "isa/program/run_in_order.h"

namespace tilesim {
namespace {

class ProgramTimer {
 public:
  explicit ProgramTimer(const Program& program)
      : settings_(as_one_core_sees(program.settings)),
        memory_(program, settings_),
        timeline_(settings_) {}

  void add(const Instruction& instruction, bool taken) {
    const Unit unit = unit_of(instruction);
    const Cycles fetch(
        ceil_div(encoding_of(instruction.opcode).words, settings_.sequencer.words_per_cycle));
    TaskTimeline::Task task{unit, {}, {}, 1, fetch};
    Cycles& block = blocks_.at(static_cast<size_t>(instruction.params));
    Cycles& ended = ended_.at(index_of(unit));
    std::queue<Cycles>& signals =
        signals_.at(index_of(instruction.from)).at(index_of(instruction.to));
    if (instruction.opcode == Opcode::signal) {
      signals.push(std::max(timeline_.compute(task), ended));
    } else if (instruction.opcode == Opcode::wait) {
      task.ready = signals.front();
      signals.pop();
      timeline_.compute(task);
    } else if (unit == Unit::sequencer) {
      timeline_.hold_sequencer_until(timeline_.sequencer() + fetch +
                                     (taken ? settings_.sequencer.branch_penalty : Cycles()));
    } else if (unit == Unit::params) {
      const Route& route = memory_.route(instruction.src.offset, false);
      task.duration = route.time_for(instruction.bytes);
      block = timeline_.transfer(task, route);
    } else {
      timeline_.hold_sequencer_until(block - fetch);
      ended = std::max(ended, add_tiles(instruction, task));
    }
  }

  [[nodiscard]] Cycles end() const { return std::max(timeline_.end(), std::ranges::max(ended_)); }

 private:
  /// Returns the end.
  Cycles add_tiles(const Instruction& instruction, TaskTimeline::Task task) {
    const InstructionSemantics& semantics = *definition_of(instruction.opcode).semantics;
    if (semantics.execute != nullptr) {
      const Cost cost = semantics.cost(instruction, settings_);
      task.duration = cost.total() - cost.overlap;
      return timeline_.compute(task) + cost.overlap;
    }
    const auto [write, reads] = semantics.footprint(instruction);
    const bool stores = task.unit == Unit::store;
    Tile external = stores ? write : reads[0];
    const Tile& chip = stores ? reads[0] : write;
    external.shape = chip.shape;  // of a table, as many entries as are loaded
    const Route& route = memory_.route(external.address, stores);
    task.duration = transfer_cycles({external, chip}, route, settings_);
    return timeline_.transfer(task, route);
  }

  Settings settings_;
  MemoryMap memory_;
  TaskTimeline timeline_;
  /// When each parameter register's block arrives, and each unit's last instruction ends.
  std::array<Cycles, kParamRegisterCount> blocks_;
  std::array<Cycles, kUnitCount> ended_;
  std::array<std::array<std::queue<Cycles>, kUnitCount>, kUnitCount> signals_;
};

}  // namespace

Cycles time_of(const Program& program) {
  ProgramTimer timer(program);
  for_each_issued(
      program, [&](const Instruction& instruction, bool taken) { timer.add(instruction, taken); });
  return timer.end();
}

}  // namespace tilesim
