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

  [[nodiscard]] constexpr double least_subnormal() const { return least_normal * epsilon; }
  [[nodiscard]] constexpr double largest() const { return top_power * (2 - epsilon); }
  /// From this size on, a value rounds to infinity.
  [[nodiscard]] constexpr double overflow() const { return top_power * (2 - epsilon / 2); }
};

inline const FloatLimits& limits_of(DataType type) {
  static const auto kAll = [] {
    std::array<FloatLimits, kTypes.size()> all{};
    std::ranges::transform(kTypes, all.begin(), [](const TypeDef& def) {
      const int bias = (1 << def.exponent_bits) / 2 - 1;
      return FloatLimits{std::ldexp(1.0, -def.mantissa_bits), std::ldexp(1.0, 1 - bias),
                         std::ldexp(1.0, bias)};
    });
    return all;
  }();
  return kAll[static_cast<size_t>(type)];
}

}  // namespace tilesim
