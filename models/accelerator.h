#pragma once

#include "models/arithmetic_unit.h"
#include "models/dma_engine.h"
#include "models/sequencer.h"

namespace tilesim {

/// The whole machine, less its external memory, set up to run one program once.
///
/// It can be a guest in any simulation: it never stops the kernel, prints, or lets an exception
/// out of a process. Address 0 on its socket is the start of the program's memory, which the host
/// fills beforehand. The program must outlive it.
class Accelerator : public sc_core::sc_module {
 public:
  tlm::tlm_initiator_socket<> socket{"socket"};

  Accelerator(const sc_core::sc_module_name& name, const Program& program, const Settings& settings,
              Clock clock, RunOptions options = {})
      : sc_module(name), control_(program, settings, std::move(options), clock) {
    port_.socket.bind(socket);
  }

  void start() { sequencer_.start(); }
  /// Fires after the halt, or after a fault.
  [[nodiscard]] const sc_core::sc_event& done() const { return control_.done(); }
  [[nodiscard]] bool finished() const { return control_.finished(); }
  /// Null unless the run ended in an error, which is a Fault if the program is to blame.
  [[nodiscard]] std::exception_ptr failure() const { return control_.failure(); }

 private:
  Control control_;
  Scratchpad scratchpad_{"scratchpad", control_};
  MemoryPort port_{"memory_port", control_};
  ParameterLoader loader_{"parameter_loader", control_, port_};
  DmaEngine dma_in_{"dma_in", Unit::load, control_, scratchpad_, port_};
  DmaEngine dma_out_{"dma_out", Unit::store, control_, scratchpad_, port_};
  ArithmeticUnit matrix_{"matrix_unit", Unit::matrix, control_, scratchpad_};
  ArithmeticUnit vector_{"vector_unit", Unit::vector, control_, scratchpad_};
  Sequencer sequencer_{"sequencer", control_, loader_, port_};
};

}  // namespace tilesim
