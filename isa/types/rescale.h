#pragma once

// Fixed-point multiplication and rounding. Products are exact; results saturate at 64 bits.

#include <algorithm>
#include <span>

#include "isa/types/data_type.h"

namespace tilesim {

__extension__ using Wide = __int128;

/// The first three round to the nearest integer and name where a tie goes. `twice` is TFLite's
/// rule: the first 31 bits of a shift round with ties up, and the rest with ties away from zero.
/// Anywhere but in a rescale it is `away`.
enum class Rounding : uint8_t { even, away, up, twice, floor, trunc };
inline constexpr std::array<std::string_view, 6> kRoundingNames = {"even",  "away",  "up",
                                                                   "twice", "floor", "trunc"};

/// The real factor multiplier / 2^shift.
struct Scale {
  static constexpr int32_t kMaxShift = 94;  // a 64-bit value times a multiplier has 95 bits

  int32_t multiplier = 1;
  int32_t shift = 0;

  /// The nearest scale whose multiplier has `bits` significant bits (1 to 31), at the top of its
  /// 31. A factor from 2^31 up becomes the largest scale, and one under 2^-64 becomes zero.
  static Scale from_real(double real, int bits = 31);

  friend bool operator==(Scale, Scale) = default;
};

constexpr int64_t saturate(Wide value, Bounds bounds = {}) {
  return static_cast<int64_t>(std::min<Wide>(std::max<Wide>(value, bounds.min), bounds.max));
}

/// `divisor` is not zero.
Wide divide_rounded(Wide value, Wide divisor, Rounding rounding);

/// value / 2^shift, for shifts from 0 to 126.
Wide shift_rounded(Wide value, int shift, Rounding rounding);

/// value * scale / divisor, for a positive divisor.
int64_t rescale(int64_t value, Scale scale, Rounding rounding, int32_t divisor = 1);

/// The same for each value, with the scales in turn and again from the first.
void rescale_all(std::span<int64_t> values, std::span<const Scale> scales, Rounding rounding);

/// NaN gives the lowest integer.
int64_t round_to_integer(float value, Rounding rounding);

}  // namespace tilesim
