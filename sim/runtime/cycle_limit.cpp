#include "sim/runtime/cycle_limit.h"

#include "isa/base/text.h"

namespace tilesim {

RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles) {
  if (!cycles) return options;
  const std::optional<int64_t> limit = parse_integer(*cycles);
  if (!limit || *limit < 1 || *limit > kMaxCycleLimit) {
    throw InputError("--max-cycles is '{}'; accepted: 1 to {}", printable(*cycles), kMaxCycleLimit);
  }
  options.max_cycles = Cycles(*limit);
  options.max_instructions = INT64_MAX;
  return options;
}

}  // namespace tilesim
