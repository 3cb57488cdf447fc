#include "sim/runtime/simulate.h"

#include <pthread.h>

#include "models/memory/external_memory.h"
#include "models/top/system.h"
#include "sim/runtime/simulation_context.h"

// These exist only in a program that is built with AddressSanitizer.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, size_t);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, size_t*);
// NOLINTEND(readability-identifier-naming)

namespace tilesim {
namespace {

/// SystemC leaves ASan thinking that our stack is empty. It would then warn at the next exception,
/// and take all that the stack holds for leaks.
void show_asan_the_stack() {
  if (__sanitizer_start_switch_fiber == nullptr) return;
  thread_local const auto stack = [] {
    std::pair<void*, size_t> bounds;
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bounds.first, &bounds.second);
    pthread_attr_destroy(&attributes);
    return bounds;
  }();
  __sanitizer_start_switch_fiber(nullptr, stack.first, stack.second);
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

}  // namespace

void simulate(const Program& program, const Settings& machine, MemoryImage& memory,
              const RunOptions& options, bool direct_memory, const CoreDesign& core) {
  const SimulationContext context;
  // Only cycles leave this function, so any period will do; `clock_mhz` might not be whole ticks.
  const Clock clock(sc_core::sc_time(1, sc_core::SC_NS));
  FixedLatency timing({program, machine});
  ExternalMemory external("memory", memory.bytes(), clock, direct_memory);
  external.timing.bind(timing);
  System system("system", machine, {core}, clock, direct_memory);
  system.memory.bind(external.socket);

  sc_core::sc_spawn([&] { system.run(std::array{CoreRun{&program, &options}}); }, "run");
  sc_core::sc_start();
  SimulationContext::end_threads();
  show_asan_the_stack();
  const RunController& controller = system.controller();
  if (controller.failure()) std::rethrow_exception(controller.failure());
  if (!controller.halted()) throw std::logic_error("the simulation stopped before the halt");
}

}  // namespace tilesim
