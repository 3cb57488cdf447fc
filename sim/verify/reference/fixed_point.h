#pragma once

// Error analysis of integer arithmetic: multipliers and roundings. It is inline, since a network
// has tens of millions of results.

#include "isa/config/settings.h"
#include "sim/verify/reference/expected.h"

namespace tilesim::reference {

/// By way of a double, which the processor converts far more quickly.
inline int32_t small_integer(Real x) { return static_cast<int32_t>(static_cast<double>(x)); }

/// A real factor, and the multiplier / 2^shift that the machine holds in its place.
struct Factor {
  Real real;
  Real held;
  int shift;

  /// The nearest to `given` with `bits` significant bits, at the top of a 31-bit multiplier.
  /// `given` is `real` as the source format works it out.
  static Factor nearest(Real real, Real given, int bits) {
    if (given == 0) return {real, 0, 31};
    const Real unit = std::ldexp(1.0L, std::ilogb(given) + 1 - bits);
    const Real held = std::round(given / unit) * unit;
    if (held >= 0x1p31L) return {real, 0x1p31L - 1, 0};
    if (held < 0x1p-64L) return {real, 0, 31};
    return {real, held, 30 - std::ilogb(held)};
  }

  [[nodiscard]] Real relative_error() const { return std::fabs(held / real - 1); }
};

inline Expected operator-(const Expected& a) { return {-a.ideal, -a.high, -a.low}; }

inline Expected operator+(const Expected& a, const Expected& b) {
  return {a.ideal + b.ideal, a.low + b.low, a.high + b.high};
}

inline Expected operator-(const Expected& a, const Expected& b) { return a + -b; }
inline Expected operator+(const Expected& a, Real b) { return a + Expected::exactly(b); }

inline Expected operator*(const Expected& a, const Expected& b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {a.ideal * b.ideal, low, high};
}

inline Expected operator*(const Expected& a, Real b) { return a * Expected::exactly(b); }

/// Of a function that never falls.
template <class Function>
Expected rising(Function function, const Expected& x) {
  return {function(x.ideal), function(x.low), function(x.high)};
}

/// With a further error to either side, of which a part is in proportion to the value.
inline Expected widened(const Expected& x, Real absolute, Real relative = 0) {
  return {x.ideal, x.low - absolute - relative * std::fabs(x.low),
          x.high + absolute + relative * std::fabs(x.high)};
}

/// To a whole number: half a step either way, or for floor and trunc a step in their direction.
inline Expected rounded(const Expected& x, Rounding rounding) {
  switch (rounding) {
    case Rounding::floor: return {x.ideal, x.low - 1, x.high};
    case Rounding::trunc:
      return {x.ideal, x.low > 0 ? x.low - 1 : x.low, x.high < 0 ? x.high + 1 : x.high};
    default: return {x.ideal, x.low - 0.5L, x.high + 0.5L};
  }
}

/// Narrows a range that is known to hold an integer, so that later steps start from no more doubt
/// than there is.
inline Expected whole(const Expected& x) { return {x.ideal, std::ceil(x.low), std::floor(x.high)}; }

inline Expected nearest_whole(const Expected& x) { return whole(rounded(x, Rounding::even)); }

/// x factor / divisor, rounded.
inline Expected rescaled(const Expected& x, const Factor& factor, Rounding rounding,
                         Real divisor = 1) {
  Expected result{x.ideal * factor.real, x.low * factor.held, x.high * factor.held};
  if (divisor != 1) result = rising([&](Real value) { return value / divisor; }, result);
  if (rounding == Rounding::twice) {  // which first goes to the nearest 1 / `rest` of a step
    // Not by a shift: Clang 19 makes NaN of 0.5L / (1 << n).
    const Real rest = divisor * std::ldexp(1.0, std::clamp(factor.shift - 31, 0, 63));
    const Real first = rest > 1 ? 0.5L / rest : 0;
    result = {result.ideal, result.low - first, result.high + first};
  }
  return rounded(result, rounding);
}

/// A number wins over NaN.
inline Expected larger(const Expected& a, const Expected& b) {
  const auto pick = [](Real x, Real y) { return x > y || std::isnan(y) ? x : y; };
  return {pick(a.ideal, b.ideal), pick(a.low, b.low), pick(a.high, b.high)};
}

inline Expected smaller(const Expected& a, const Expected& b) { return -larger(-a, -b); }

/// Between limits that may have been rounded themselves. NaN gives the lower one.
inline Expected clamped(const Expected& x, const Expected& least, const Expected& most) {
  if (x.low > least.high && x.high < most.low && x.ideal > least.ideal && x.ideal < most.ideal) {
    return {x.ideal, x.low, x.high};
  }
  Expected result = smaller(larger(x, least), most);
  result.saturated = result.ideal != x.ideal;
  return result;
}

inline Expected clamped(const Expected& x, Real least, Real most) {
  return clamped(x, Expected::exactly(least), Expected::exactly(most));
}

inline Expected clamped(const Expected& x, DataType type) {
  return clamped(x, bounds_of(type).min, bounds_of(type).max);
}

/// TFLite takes a scale for a power of two if its logarithm is within 0.001 of a whole number.
inline std::optional<int> power_of_two(float scale) {
  const double exponent = std::log2(scale);
  if (std::fabs(exponent - std::round(exponent)) >= 1e-3) return std::nullopt;
  return static_cast<int>(std::lround(exponent));
}

}  // namespace tilesim::reference
