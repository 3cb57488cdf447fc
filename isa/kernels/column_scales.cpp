#include "isa/kernels/column_scales.h"

#include <bit>

namespace tilesim::kernels {

ColumnScales::ColumnScales(int64_t columns, Rounding rounding)
    : rounding_(rounding),
      offsets_(columns),
      lefts_(columns),
      multipliers_(columns),
      rights_(columns, 1) {}

bool ColumnScales::set(int64_t first, int64_t count, Scale scale) {
  if (rounding_ == Rounding::floor || rounding_ == Rounding::trunc) return false;
  if (scale.multiplier == INT32_MIN || scale.shift < 0 || scale.shift > 62) return false;

  // The kernel shifts right by 31 at least, and a single rounding needs one bit more to round at.
  // A shorter shift is made up by enlarging the multiplier, and then the value. If the value has
  // to be limited for that, the multiplier is at least 2^30 and the result at least 2^29.
  const int missing = std::max(0, (rounding_ == Rounding::twice ? 31 : 32) - scale.shift);
  const int headroom = std::countl_zero<uint32_t>(std::abs(scale.multiplier)) - 1;
  const int left = std::max(0, missing - headroom);
  if (left > 24) return false;
  std::fill_n(&lefts_[first], count, left);
  std::fill_n(&multipliers_[first], count,
              static_cast<int32_t>(int64_t{scale.multiplier} << (missing - left)));
  std::fill_n(&rights_[first], count, scale.shift + missing - 31);
  return true;
}

void ColumnScales::apply(const KernelSet& kernels, std::span<int32_t> values, int32_t zero,
                         Bounds bounds, uint8_t* bytes) const {
  kernels.rescale({.values = values.data(),
                   .bytes = bytes,
                   .rows = std::ssize(values) / std::ssize(lefts_),
                   .columns = std::ssize(lefts_),
                   .offsets = offsets_.data(),
                   .lefts = lefts_.data(),
                   .multipliers = multipliers_.data(),
                   .rights = rights_.data(),
                   .rounding = rounding_,
                   .min = static_cast<int32_t>(bounds.min - zero),
                   .max = static_cast<int32_t>(bounds.max - zero),
                   .zero = zero});
}

}  // namespace tilesim::kernels
