#include "sim/runtime/simulate.h"

#include "models/memory/external_memory.h"
#include "models/memory/memory_system.h"
#include "models/top/system.h"
#include "sim/runtime/simulation_context.h"

namespace tilesim {

MemoryStats simulate(const Program& program, const Settings& machine, MemoryImage& memory,
                     const RunOptions& options, bool direct_memory, const CoreDesign& core) {
  const SimulationContext context;
  // Only cycles leave this function, so any period will do; `clock_mhz` might not be whole ticks.
  const Clock clock(sc_core::sc_time(1, sc_core::SC_NS));
  MemorySystem memories(program, machine);
  ExternalMemory external("memory", memory.own_bytes(), clock, direct_memory, &memory.lent());
  external.timing.bind(memories.timing());
  Settings at_work = machine;
  at_work.cores = static_cast<int64_t>(program.cores);
  System system("system", at_work, core, clock, {.use_dmi = direct_memory});
  system.memory.bind(external.socket);

  sc_core::sc_spawn([&] { system.run(program, options); }, "run");
  SimulationContext::run();
  const RunController& controller = system.controller();
  if (controller.failure()) std::rethrow_exception(controller.failure());
  if (!controller.halted()) throw std::logic_error("the simulation stopped before the halt");
  return memories.stats_until(controller.elapsed());
}

}  // namespace tilesim
