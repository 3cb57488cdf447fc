#pragma once

// Maximum and minimum in which NaN wins and -0 is below +0, so the operands' order does not matter.

#include <cmath>

namespace tilesim {

inline float float_max(float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

inline float float_min(float a, float b) { return -float_max(-a, -b); }

}  // namespace tilesim
