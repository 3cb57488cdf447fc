#include "sim/reference/fixed_point.h"

namespace tilesim::reference {

Factor Factor::nearest(Real real, Real given, int bits) {
  if (given == 0) return {real, 0, 31};
  const Real unit = std::ldexp(1.0L, std::ilogb(given) + 1 - bits);
  const Real held = std::round(given / unit) * unit;
  if (held >= 0x1p31L) return {real, 0x1p31L - 1, 0};
  if (held < 0x1p-64L) return {real, 0, 31};
  return {real, held, 30 - std::ilogb(held)};
}

Expected rounded(Expected x, Rounding rounding) {
  switch (rounding) {
    case Rounding::floor: return {x.ideal, x.low - 1, x.high};
    case Rounding::trunc:
      return {x.ideal, x.low > 0 ? x.low - 1 : x.low, x.high < 0 ? x.high + 1 : x.high};
    default: return {x.ideal, x.low - 0.5L, x.high + 0.5L};
  }
}

Expected rescaled(Expected x, const Factor& factor, Rounding rounding, Real divisor) {
  // Rounding twice first goes to the nearest 1 / `rest` of a step.
  const Real rest = std::ldexp(divisor, std::max(factor.shift - 31, 0));
  const Real first = rounding == Rounding::twice && rest > 1 ? 0.5L / rest : 0;
  return rounded({x.ideal * factor.real / divisor, x.low * factor.held / divisor - first,
                  x.high * factor.held / divisor + first},
                 rounding);
}

Expected operator-(Expected a) { return {-a.ideal, -a.high, -a.low}; }

Expected operator+(Expected a, Expected b) {
  return {a.ideal + b.ideal, a.low + b.low, a.high + b.high};
}

Expected larger(Expected a, Expected b) {
  return {std::fmax(a.ideal, b.ideal), std::fmax(a.low, b.low), std::fmax(a.high, b.high)};
}

Expected smaller(Expected a, Expected b) { return -larger(-a, -b); }

Expected clamped(Expected x, Expected least, Expected most) {
  Expected result = smaller(larger(x, least), most);
  result.saturated = result.ideal != x.ideal;
  return result;
}

}  // namespace tilesim::reference
