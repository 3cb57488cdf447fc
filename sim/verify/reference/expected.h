#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace tilesim {

/// Holds any 64-bit integer, and the product of a 32-bit one and a multiplier, exactly.
using Real = long double;
inline constexpr Real kRealInfinity = std::numeric_limits<Real>::infinity();

/// What one element should hold, in the units in which it is stored: a code, or a float.
struct Expected {
  /// The result of real arithmetic, saturated but not rounded.
  Real ideal = 0;
  /// Where the rounding analysis puts the stored value. A multiplier errs to a known side, so the
  /// range need not be centred on `ideal`.
  Real low = 0;
  Real high = 0;
  bool saturated = false;

  static Expected exactly(Real value) { return {value, value, value}; }

  /// A float program that may overflow, or divide by what may be zero, can give anything.
  [[nodiscard]] bool unbounded() const { return low == -kRealInfinity && high == kRealInfinity; }
  [[nodiscard]] bool admits(Real stored) const {
    if (unbounded()) return true;
    return std::isnan(stored) ? std::isnan(low) : low <= stored && stored <= high;
  }
  [[nodiscard]] Real error(Real stored) const {
    return stored == ideal || (std::isnan(stored) && std::isnan(ideal)) ? 0 : stored - ideal;
  }
  /// The largest error that is admitted.
  [[nodiscard]] Real bound() const {
    return unbounded() ? kRealInfinity : std::max(std::fabs(error(low)), std::fabs(error(high)));
  }
};

/// A tensor's elements, in row-major order.
using Expectation = std::vector<Expected>;

}  // namespace tilesim
