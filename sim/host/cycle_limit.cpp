#include "sim/host/cycle_limit.h"

#include "isa/base/text.h"

namespace tilesim {

RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles) {
  if (!cycles) return options;
  constexpr int64_t kLargest = 1'000'000'000'000'000;  // SystemC's time has 64 bits
  const std::optional<int64_t> limit = parse_integer(*cycles);
  if (!limit || *limit < 1 || *limit > kLargest) {
    throw InputError("--max-cycles is '{}'; accepted: 1 to {}", printable(*cycles), kLargest);
  }
  options.max_cycles = Cycles(*limit);
  options.max_instructions = INT64_MAX;
  return options;
}

}  // namespace tilesim
