// libFuzzer's entry, for the target that the variable TILESIM_FUZZ_TARGET names.

#include <pthread.h>

#include <cstdlib>

#include "tests/support/fuzz_targets.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __sanitizer_start_switch_fiber(void** saved, const void* bottom, size_t size);
extern "C" void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, size_t* size);

namespace {

/// After a simulation, ASan takes the main stack to be empty, and all that it holds for leaks.
void show_asan_the_stack() {
  static const auto stack = [] {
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

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const char* const target = std::getenv("TILESIM_FUZZ_TARGET");
  tilesim::test::feed(target != nullptr ? target : "", {bytes, size});
  show_asan_the_stack();
  return 0;
}
// NOLINTEND(readability-identifier-naming)
