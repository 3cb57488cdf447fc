#include "sim/host/simulate.h"

#include "models/accelerator.h"
#include "models/external_memory.h"
#include "sim/host/simulation_context.h"

namespace tilesim {

void simulate(const Program& program, const Settings& machine, MemoryImage& memory,
              const RunOptions& options, bool direct_memory) {
  const SimulationContext context;
  // Only cycles leave this function, so any period will do; `clock_mhz` might not be whole ticks.
  const Clock clock(sc_core::sc_time(1, sc_core::SC_NS));
  sc_core::sc_signal<bool> irq("irq");
  sc_core::sc_signal<bool> reset("reset");
  ExternalMemory external("memory", memory.bytes(), {program, machine}, clock, direct_memory);
  Accelerator accelerator("accelerator", machine, clock, direct_memory);
  accelerator.memory.bind(external.socket);
  accelerator.irq.bind(irq);
  accelerator.reset.bind(reset);
  accelerator.start(program, options);
  sc_core::sc_start();
  SimulationContext::end_threads();
  if (accelerator.failure()) std::rethrow_exception(accelerator.failure());
  if (accelerator.busy()) throw std::logic_error("the simulation stopped before the halt");
}

}  // namespace tilesim
