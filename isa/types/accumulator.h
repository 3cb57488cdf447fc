#pragma once

#include "isa/base/error.h"
#include "isa/types/rescale.h"

namespace tilesim {

enum class Overflow : uint8_t { wrap, saturate, fault };
inline constexpr std::array<std::string_view, 3> kOverflowNames = {"wrap", "saturate", "fault"};

/// A signed sum of limited width.
struct Accumulator {
  int64_t bits = 32;
  Overflow overflow = Overflow::wrap;

  /// How a partial sum is kept in the scratchpad.
  [[nodiscard]] DataType type() const { return bits <= 32 ? DataType::int32 : DataType::int64; }

  [[nodiscard]] int64_t add(int64_t sum, int64_t term) const {
    const Bounds bounds = signed_bounds(bits);
    const Wide exact = Wide{sum} + term;
    const int64_t limited = saturate(exact, bounds);
    if (limited == exact || overflow == Overflow::saturate) return limited;
    if (overflow == Overflow::fault) {
      throw Fault(Fault::Kind::overflow, "{} + {} does not fit an accumulator of {} bits", sum,
                  term, bits);
    }
    return static_cast<int64_t>(static_cast<uint64_t>(exact) << (64 - bits)) >> (64 - bits);
  }
};

}  // namespace tilesim
