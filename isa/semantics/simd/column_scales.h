#pragma once

#include <bit>
#include <vector>

#include "isa/semantics/simd/arguments.h"
#include "isa/types/rescale.h"

namespace tilesim::simd {

/// Puts scales into the form that the kernels take, and knows which ones they get right.
class ColumnScales {
 public:
  /// The kernels are exact for results up to this size, and keep larger ones beyond it.
  static constexpr int64_t kExactUpTo = (int64_t{1} << 29) - (int64_t{1} << 26);

  /// `columns` is a multiple of kColumnGroup. Columns that are not set give zero.
  ColumnScales(int64_t columns, Rounding rounding)
      : rounding_(rounding), columns_(columns), arrays_(kArrayCount * columns) {}

  /// Returns false if the kernels cannot do this scale.
  [[nodiscard]] bool set(int64_t column, Scale scale) {
    if (rounding_ == Rounding::floor || rounding_ == Rounding::trunc) return false;
    if (scale.multiplier == INT32_MIN || scale.shift < 0 || scale.shift > 62) return false;
    // The kernels shift right by 32 at least. A shorter shift is made up by enlarging the
    // multiplier, and then the value. If the value has to be limited for that, the multiplier is at
    // least 2^30 and the result at least 2^29.
    const int missing = std::max(0, 32 - scale.shift);
    const int headroom = std::countl_zero<uint32_t>(std::abs(scale.multiplier)) - 1;
    const int left = std::max(0, missing - headroom);
    if (left > 24) return false;
    // Within 31 bits, rounding twice is only the first rounding, whose ties go up.
    const bool twice = rounding_ == Rounding::twice;
    const bool up = rounding_ == Rounding::up || (twice && missing > 0);
    array(kLefts)[column] = left;
    array(kMultipliers)[column] =
        static_cast<int32_t>(int64_t{scale.multiplier} << (missing - left));
    array(kRights)[column] = scale.shift + missing - 32;
    array(kDrops)[column] = up ? 0 : twice ? INT32_MIN : 1;
    return true;
  }
  [[nodiscard]] bool set_all(Scale scale) {
    for (int64_t column = 0; column < columns_; ++column) {
      if (!set(column, scale)) return false;
    }
    return true;
  }
  [[nodiscard]] int32_t* offsets() { return array(kOffsets); }

  /// For clamp(scaled + zero, bounds). `bounds` less `zero` must lie within kExactUpTo of 0.
  [[nodiscard]] Scales with(int32_t zero, Bounds bounds) const {
    return {.offsets = array(kOffsets),
            .lefts = array(kLefts),
            .multipliers = array(kMultipliers),
            .rights = array(kRights),
            .drops = array(kDrops),
            .to_even = rounding_ == Rounding::even,
            .min = static_cast<int32_t>(bounds.min - zero),
            .max = static_cast<int32_t>(bounds.max - zero),
            .zero = zero};
  }

 private:
  enum Array : uint8_t { kOffsets, kLefts, kMultipliers, kRights, kDrops, kArrayCount };
  int32_t* array(Array which) { return &arrays_[which * columns_]; }
  [[nodiscard]] const int32_t* array(Array which) const { return &arrays_[which * columns_]; }

  Rounding rounding_;
  int64_t columns_;
  std::vector<int32_t> arrays_;
};

}  // namespace tilesim::simd
