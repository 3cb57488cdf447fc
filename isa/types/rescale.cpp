#include "isa/types/rescale.h"

#include <cmath>

#include "isa/base/error.h"

namespace tilesim {
namespace {

/// Rounds floor + remainder / divisor, where 0 <= remainder < divisor. It does not branch on the
/// numbers, since the host could not predict that.
template <class Integer, class Number>
Integer round_from_floor(Integer floor, Number remainder, Number divisor, Rounding rounding) {
  const int negative = floor < 0;
  const Number above = divisor - remainder;
  const auto nearest = [&](int tie_goes_up) {
    return floor + (int{remainder > above} | (int{remainder == above} & tie_goes_up));
  };
  switch (rounding) {
    case Rounding::floor: return floor;
    case Rounding::trunc: return floor + (negative & int{remainder != 0});
    case Rounding::even: return nearest(static_cast<int>(floor & 1));
    case Rounding::up: return nearest(1);
    default: return nearest(1 - negative);
  }
}

template <class Integer>
Integer shifted(Integer value, int shift, Rounding rounding) {
  const Integer divisor = Integer{1} << shift;
  return round_from_floor(value >> shift, value & (divisor - 1), divisor, rounding);
}

template <class Integer>
Integer divided(Integer value, Integer divisor, Rounding rounding) {
  const Integer floor = (value / divisor) - (value % divisor < 0 ? 1 : 0);
  return round_from_floor(floor, value - (floor * divisor), divisor, rounding);
}

template <class Integer>
Integer rescaled(Integer product, int shift, Rounding rounding, int32_t divisor) {
  if (rounding == Rounding::twice) {
    const int first = std::min(shift, 31);
    product = shifted(product, first, Rounding::up);
    shift -= first;
  }
  if (divisor == 1) return shifted(product, shift, rounding);
  return static_cast<Integer>(divide_rounded(product, Wide{divisor} << shift, rounding));
}

/// Whether 64 bits hold it with room to spare, which is far quicker than 128.
bool is_small(Wide value) { return static_cast<int64_t>(value << 2) >> 2 == value; }

/// With the rounding known, the compiler leaves a few operations for each value.
template <Rounding kRounding>
[[gnu::flatten]] void rescale_with(std::span<int64_t> values, std::span<const Scale> scales) {
  size_t next = 0;
  for (int64_t& value : values) {
    value = rescale(value, scales[next], kRounding);
    if (++next == scales.size()) next = 0;
  }
}

}  // namespace

Scale Scale::from_real(double real, int bits) {
  if (!std::isfinite(real)) throw InputError("a scale is {}; accepted: finite values", real);
  int exponent = 0;
  const double fraction = std::frexp(std::fabs(real), &exponent);
  int64_t multiplier = std::llround(std::ldexp(fraction, bits)) << (31 - bits);
  if (multiplier > INT32_MAX) {
    multiplier /= 2;
    ++exponent;
  }
  const int sign = real < 0 ? -1 : 1;
  const int shift = 31 - exponent;
  if (shift < 0) return {sign * INT32_MAX, 0};
  if (shift > kMaxShift) return {0, 31};
  return {sign * static_cast<int32_t>(multiplier), shift};
}

Wide divide_rounded(Wide value, Wide divisor, Rounding rounding) {
  if (divisor < 0) {
    value = -value;
    divisor = -divisor;
  }
  if (!is_small(value) || !is_small(divisor)) return divided(value, divisor, rounding);
  return divided(static_cast<int64_t>(value), static_cast<int64_t>(divisor), rounding);
}

Wide shift_rounded(Wide value, int shift, Rounding rounding) {
  if (!is_small(value) || shift > 62) return shifted(value, shift, rounding);
  return shifted(static_cast<int64_t>(value), shift, rounding);
}

int64_t rescale(int64_t value, Scale scale, Rounding rounding, int32_t divisor) {
  if (kInt32Bounds.contains(value) && scale.shift <= 62) {
    return rescaled(value * scale.multiplier, scale.shift, rounding, divisor);
  }
  return saturate(rescaled(Wide{value} * scale.multiplier, scale.shift, rounding, divisor));
}

void rescale_all(std::span<int64_t> values, std::span<const Scale> scales, Rounding rounding) {
  using enum Rounding;
  constexpr std::array kLoops = {rescale_with<even>,  rescale_with<away>,  rescale_with<up>,
                                 rescale_with<twice>, rescale_with<floor>, rescale_with<trunc>};
  kLoops.at(static_cast<size_t>(rounding))(values, scales);
}

int64_t round_to_integer(float value, Rounding rounding) {
  if (std::isnan(value) || value <= -0x1p63F) return INT64_MIN;
  if (value >= 0x1p63F) return INT64_MAX;
  // A negative value so small that its remainder rounds to 1 still goes the right way.
  const auto whole = static_cast<int64_t>(value);
  const int64_t floor = whole - int64_t{value < static_cast<float>(whole)};
  return round_from_floor(floor, value - static_cast<double>(floor), 1.0, rounding);
}

}  // namespace tilesim
