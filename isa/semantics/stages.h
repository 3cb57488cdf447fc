#pragma once

// The steps on either side of an integer operation, a whole tile at a time. Those that would change
// nothing are left out.

#include "isa/semantics/semantics.h"

namespace tilesim {

/// Saturates at 64 bits, quickly if there is no need to.
inline int64_t narrowed(Wide value) {
  const auto low = static_cast<int64_t>(value);
  return low == value ? low : saturate(value);
}

/// `accumulator.add`, quickly if the sum fits.
inline int64_t accumulated(const Accumulator& accumulator, int64_t sum, int64_t term) {
  int64_t exact = 0;
  const bool fits =
      !__builtin_add_overflow(sum, term, &exact) && signed_bounds(accumulator.bits).contains(exact);
  return fits ? exact : accumulator.add(sum, term);
}

/// round((element - zero) * 2^widen * scale) for each element of the tile.
std::vector<int64_t> read_source(const Execution& execution, const Tile& tile, InputStage stage,
                                 int widen = 0);

/// Sends `values` through the output stage, which changes them, into the instruction's result.
void write_result(const Execution& execution, std::span<int64_t> values, const OutputStage& output,
                  int32_t divisor = 1);

}  // namespace tilesim
