#include "isa/data/rescale.h"

#include <cmath>

#include "isa/base/error.h"

namespace tilesim {
namespace {

/// Rounds floor + remainder / divisor, where 0 <= remainder < divisor.
template <class Number>
Number round_from_floor(Number floor, Number remainder, Number divisor, bool odd,
                        Rounding rounding) {
  if (remainder == 0 || rounding == Rounding::floor) return floor;
  if (rounding == Rounding::trunc) return floor < 0 ? floor + 1 : floor;
  const Number above = divisor - remainder;
  if (remainder != above) return remainder > above ? floor + 1 : floor;
  const bool tie_goes_up =
      rounding == Rounding::even ? odd : rounding == Rounding::up || floor >= 0;
  return tie_goes_up ? floor + 1 : floor;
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
  const Wide floor = (value / divisor) - (value % divisor < 0 ? 1 : 0);
  return round_from_floor(floor, value - (floor * divisor), divisor, (floor & 1) != 0, rounding);
}

Wide shift_rounded(Wide value, int shift, Rounding rounding) {
  const Wide divisor = Wide{1} << shift;
  const Wide floor = value >> shift;
  return round_from_floor(floor, value & (divisor - 1), divisor, (floor & 1) != 0, rounding);
}

int64_t rescale(int64_t value, Scale scale, Rounding rounding, int32_t divisor) {
  Wide product = Wide{value} * scale.multiplier;
  int shift = scale.shift;
  if (rounding == Rounding::twice) {
    const int first = std::min(shift, 31);
    product = shift_rounded(product, first, Rounding::up);
    shift -= first;
  }
  return saturate(divisor == 1 ? shift_rounded(product, shift, rounding)
                               : divide_rounded(product, Wide{divisor} << shift, rounding));
}

int64_t round_to_integer(float value, Rounding rounding) {
  if (std::isnan(value) || value <= -0x1p63F) return INT64_MIN;
  if (value >= 0x1p63F) return INT64_MAX;
  // Far below one half only the sign matters, and this keeps the remainder exact.
  const double exact = value != 0 && std::fabs(value) < 0.25F ? std::copysign(0.25, value) : value;
  const double floor = std::floor(exact);
  const bool odd = (static_cast<int64_t>(floor) & 1) != 0;
  return static_cast<int64_t>(round_from_floor(floor, exact - floor, 1.0, odd, rounding));
}

}  // namespace tilesim
