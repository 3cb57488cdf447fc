#pragma once

#include <cmath>

#include "isa/types/data_type.h"

namespace tilesim {

/// The range and the precision of a float type.
struct FloatLimits {
  /// The distance from 1 to the next value.
  double epsilon;
  double least_normal;
  /// The power of two at or below the largest value.
  double top_power;
  double largest_value;

  [[nodiscard]] constexpr double least_subnormal() const { return least_normal * epsilon; }
  [[nodiscard]] constexpr double largest() const { return largest_value; }
  /// From this size on, a value rounds to more than the largest.
  [[nodiscard]] constexpr double overflow() const {
    return largest_value + top_power * epsilon / 2;
  }
};

inline const FloatLimits& limits_of(DataType type) {
  static const auto kAll = [] {
    std::array<FloatLimits, kTypes.size()> all{};
    std::ranges::transform(kTypes, all.begin(), [](const TypeDef& def) {
      const int bias = (1 << def.exponent_bits) / 2 - 1;
      const double epsilon = std::ldexp(1.0, -def.mantissa_bits);
      if (def.mantissa_bits == 0) {
        return FloatLimits{epsilon, std::ldexp(1.0, -bias), std::ldexp(1.0, bias),
                           std::ldexp(1.0, bias)};
      }
      const double top = std::ldexp(1.0, def.specials == Specials::ieee ? bias : bias + 1);
      return FloatLimits{epsilon, std::ldexp(1.0, 1 - bias), top,
                         top * (2 - epsilon * (def.specials == Specials::nan ? 2 : 1))};
    });
    return all;
  }();
  return kAll[static_cast<size_t>(type)];
}

}  // namespace tilesim
