#pragma once

#include "models/core/command_queue.h"
#include "models/core/sequencer.h"
#include "models/memory/tiled_scratchpad.h"
#include "models/top/core_design.h"
#include "models/units/parameter_loader.h"
#include "models/units/tile_unit.h"

namespace tilesim {

/// What runs a program's code: a sequencer, a queue and a module for each further row of the
/// design, and the scratchpad that those share. It only wires them.
class Core : public sc_core::sc_module {
 public:
  sc_core::sc_port<StatusInterface> status{"status"};
  sc_core::sc_port<SyncInterface> sync{"sync"};

  /// The design must outlive it.
  Core(const sc_core::sc_module_name& name, size_t index, const Settings& settings,
       const CoreDesign& design);

  /// Those of its units, each to be bound to a client of the bus. The first wins a tie.
  [[nodiscard]] std::span<sc_core::sc_port<MemoryInterface>* const> memory_ports() const {
    return memory_ports_;
  }

  /// Begins a run, from reset.
  void start(const CoreRun& run);
  void stop();

 private:
  QueueUnit& add_tile_unit(const CoreDesign::Row& row, UnitId id, const Settings& settings);
  void add_queue(QueueUnit& unit, UnitId id, int64_t depth);

  const UnitTable& table_;
  TiledScratchpad scratchpad_;
  ParameterLoader loader_;
  Sequencer sequencer_;
  std::vector<std::unique_ptr<TileUnit>> tile_units_;
  std::vector<std::unique_ptr<CommandQueue>> queues_;

  std::vector<UnitModule*> units_;
  std::vector<sc_core::sc_port<MemoryInterface>*> memory_ports_;
};

}  // namespace tilesim
