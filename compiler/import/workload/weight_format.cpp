#include "compiler/import/workload/weight_format.h"

#include <algorithm>
#include <cmath>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"

namespace tilesim::workload {
namespace {

/// Before it is rounded to its type. The range holds 0.
float ideal_scale(const WeightFormat& format, float low, float high) {
  const float extreme = -low > high ? low : high;
  if (is_float(format.element)) {
    const FloatLimits& limits = limits_of(format.element);
    if (format.scale != DataType::float8e8m0)
      return std::fabs(extreme) / static_cast<float>(limits.largest());
    // The microscaling rule: the largest weight lands in the top binade.
    return extreme == 0 ? 1
                        : std::ldexp(1 / static_cast<float>(limits.top_power), std::ilogb(extreme));
  }
  const auto [least, most] = bounds_of(format.element);
  if (format.has_zeros()) return (high - low) / static_cast<float>(most);
  // With so few codes, the extra negative one is worth a scale of either sign.
  return is_packable(format.element) ? extreme / static_cast<float>(least)
                                     : std::fabs(extreme) / static_cast<float>(most);
}

}  // namespace

const WeightFormat& weight_format(std::string_view name) {
  return kWeightFormats.at(
      index_of(name, names_of(kWeightFormats, &WeightFormat::name), "weight format"));
}

void quantize_row(const WeightFormat& format, std::span<const float> weights, QuantizedRows& rows) {
  const DataType scale_type = format.scale.value();
  const bool floats = is_float(format.element);
  const auto most = static_cast<float>(floats ? limits_of(format.element).largest()
                                              : static_cast<double>(bounds_of(format.element).max));
  const float least = floats ? -most : static_cast<float>(bounds_of(format.element).min);
  const auto block = static_cast<size_t>(format.block_for(std::ssize(weights)));
  std::vector<float> steps;
  for (size_t first = 0; first < weights.size(); first += block) {
    const std::span part = weights.subspan(first, std::min(block, weights.size() - first));
    const auto [low, high] = std::ranges::minmax(part);
    const float ideal = ideal_scale(format, std::min(low, 0.0F), std::max(high, 0.0F));
    rows.scales.resize(rows.scales.size() + size_of(scale_type));
    const ByteSpan stored = ByteSpan(rows.scales).last(size_of(scale_type));
    encode_floats(scale_type, {&ideal, 1}, stored);
    const float scale = decode_floats(scale_type, stored)[0];
    if (!std::isfinite(scale) ||
        !std::ranges::all_of(part, [](float one) { return std::isfinite(one); })) {
      throw InputError(
          "it has weights from {} to {}; accepted for {}: numbers that a {} scale reaches", low,
          high, format.name, name_of(scale_type));
    }
    const auto in_steps = [&](float weight) { return scale == 0 ? 0 : weight / scale; };
    const float zero =
        format.has_zeros() ? std::clamp(std::nearbyint(in_steps(-low)), least, most) : 0;
    if (format.has_zeros()) rows.zeros.push_back(static_cast<uint8_t>(zero));
    for (const float weight : part) {
      steps.push_back(std::clamp(
          floats ? in_steps(weight) : std::nearbyint(in_steps(weight)) + zero, least, most));
    }
  }
  Bytes codes(steps.size());
  floats ? encode_floats(format.element, steps, codes)
         : encode_integers(format.element, std::vector<int64_t>(steps.begin(), steps.end()), codes);
  if (is_packable(format.element)) codes = pack_rows(codes, std::ssize(codes));
  rows.codes.insert(rows.codes.end(), codes.begin(), codes.end());
}

}  // namespace tilesim::workload
