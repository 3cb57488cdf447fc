#pragma once

#include "models/arithmetic_unit.h"
#include "models/dma_engine.h"
#include "models/sequencer.h"

namespace tilesim {

/// The modules that run a program. They become children of the module that makes the core.
class Core {
 public:
  Core(const Settings& settings, Clock clock, Initiator& bus)
      : control_(settings, clock), port_("memory_port", control_, bus) {}

  /// Runs the program from reset, and returns when the run has ended. The calling thread is the one
  /// that uses the bus, and nothing stops it, so no target is cut off in the middle of an access.
  void run(const Program& program, RunOptions options) {
    control_.begin(program, std::move(options));
    scratchpad_.clear();
    port_.clear();
    for (UnitModule* unit : units_) unit->start();
    port_.arbitrate();
  }
  /// Comes between two runs, and before the program goes.
  void stop() {
    for (UnitModule* unit : units_) unit->stop();
  }
  Control& control() { return control_; }

 private:
  Control control_;
  Scratchpad scratchpad_{"scratchpad", control_};
  MemoryPort port_;
  ParameterLoader loader_{"parameter_loader", control_, port_};
  DmaEngine dma_in_{"dma_in", Unit::load, control_, scratchpad_, port_};
  DmaEngine dma_out_{"dma_out", Unit::store, control_, scratchpad_, port_};
  ArithmeticUnit matrix_{"matrix_unit", Unit::matrix, control_, scratchpad_};
  ArithmeticUnit vector_{"vector_unit", Unit::vector, control_, scratchpad_};
  Sequencer sequencer_{"sequencer", control_, loader_, port_};
  std::array<UnitModule*, kUnitCount> units_ =
      std::to_array<UnitModule*>({&loader_, &dma_in_, &dma_out_, &matrix_, &vector_, &sequencer_});
};

}  // namespace tilesim
