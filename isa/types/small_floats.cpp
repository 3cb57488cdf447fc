#include "isa/types/small_floats.h"

#include <algorithm>
#include <cmath>

#include "isa/types/float_limits.h"

namespace tilesim {
namespace {

/// The code whose exponent and mantissa are all ones. The sign is the bit above it.
int all_ones(const TypeDef& def) { return (1 << (def.exponent_bits + def.mantissa_bits)) - 1; }

int infinity_code(const TypeDef& def) {
  return all_ones(def) >> def.mantissa_bits << def.mantissa_bits;
}

double magnitude_of(const TypeDef& def, int code) {
  if (def.specials == Specials::nan && code == all_ones(def)) return NAN;
  if (def.specials == Specials::ieee && code >= infinity_code(def)) {
    return code == infinity_code(def) ? INFINITY : NAN;
  }
  const FloatLimits& limits = limits_of(def.type);
  if (def.mantissa_bits == 0) return std::ldexp(limits.least_normal, code);
  const int binades = std::max((code >> def.mantissa_bits) - 1, 0);
  return std::ldexp(limits.least_subnormal() * (code - (binades << def.mantissa_bits)), binades);
}

/// Codes count the type's values in order, so rounding up carries into the exponent.
int nearest_code(const TypeDef& def, double magnitude) {
  const FloatLimits& limits = limits_of(def.type);
  const int binades = std::ilogb(std::max(magnitude / limits.least_normal, 1.0));
  const double steps = std::ldexp(magnitude / limits.least_subnormal(), -binades);
  const int code = (binades << def.mantissa_bits) + static_cast<int>(std::nearbyint(steps));
  return def.mantissa_bits == 0 ? std::max(code - 1, 0) : code;
}

}  // namespace

const std::array<float, 256>& small_float_values(DataType type) {
  static const auto kAll = [] {
    std::array<std::array<float, 256>, kTypes.size()> all{};
    for (const TypeDef& def : kTypes) {
      if (!is_float(def.type) || def.bits > 8) continue;
      for (int code = 0; float& value : all.at(static_cast<size_t>(def.type))) {
        const double magnitude = magnitude_of(def, code & all_ones(def));
        value = static_cast<float>((code++ & (all_ones(def) + 1)) != 0 ? -magnitude : magnitude);
      }
    }
    return all;
  }();
  return kAll[static_cast<size_t>(type)];
}

uint8_t small_float_code(DataType type, float value) {
  const TypeDef& def = definition_of(type);
  if (std::isnan(value)) return all_ones(def);
  const int too_large = def.specials == Specials::ieee ? infinity_code(def) : all_ones(def);
  const int code =
      std::isinf(value) ? too_large : std::min(nearest_code(def, std::fabs(value)), too_large);
  const bool is_nan = def.specials == Specials::nan && code == too_large;
  return std::signbit(value) && !is_nan ? code + all_ones(def) + 1 : code;
}

}  // namespace tilesim
