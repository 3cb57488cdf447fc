// libFuzzer's entry, for the target that the variable TILESIM_FUZZ_TARGET names.

#include <cstdlib>

#include "tests/support/fuzz_targets.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const char* const target = std::getenv("TILESIM_FUZZ_TARGET");
  tilesim::test::feed(target != nullptr ? target : "", {bytes, size});
  return 0;
}
