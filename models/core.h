#pragma once

#include "models/arithmetic_unit.h"
#include "models/dma_engine.h"
#include "models/sequencer.h"

namespace tilesim {

/// The units, as they are during one run. Each run has a core of its own, and so starts from
/// reset. The program must outlive it, and the threads must be stopped before it goes.
class Core {
 public:
  Core(const Program& program, const Settings& settings, RunOptions options, Clock clock,
       UnitThreads& threads, Initiator& bus)
      : control_(program, settings, std::move(options), clock, threads), port_(control_, bus) {}

  /// Returns when the run has ended. The calling thread is the one that uses the bus, and nothing
  /// stops it, so no target is cut off in the middle of an access.
  void run() { port_.arbitrate(); }
  Control& control() { return control_; }

 private:
  Control control_;
  Scratchpad scratchpad_{control_};
  MemoryPort port_;
  ParameterLoader loader_{control_, port_};
  DmaEngine dma_in_{Unit::load, control_, scratchpad_, port_};
  DmaEngine dma_out_{Unit::store, control_, scratchpad_, port_};
  ArithmeticUnit matrix_{Unit::matrix, control_, scratchpad_};
  ArithmeticUnit vector_{Unit::vector, control_, scratchpad_};
  Sequencer sequencer_{control_, loader_, port_};
};

}  // namespace tilesim
