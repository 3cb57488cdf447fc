// These mistakes lie between the steps of one formula, so no alteration of a node can make them.

#include "compiler/graph/shapes.h"
#include "isa/types/elements.h"
#include "sim/verify/diagnose/fault_models.h"

namespace tilesim::diagnosis {
namespace {

using enum LevelFlaw;

float rounded_to_half(float value) {
  Bytes half(size_of(DataType::float16));
  encode_floats(DataType::float16, {&value, 1}, half);
  return decode_floats(DataType::float16, half)[0];
}

/// The input, with the scale and the zero point that go with it.
TensorType encoding_of(IsolatedNode& node) {
  if (node.kind == OpKind::quantize) {
    require(!node.output().quantization.scales.empty());
    return node.output();
  }
  TensorType type = node.input().type;
  type.quantization = {decode_floats(node.input(1).type.element, node.input(1).data),
                       decode_integers(node.input(2).type.element, node.input(2).data),
                       static_cast<int64_t>(checked_axis(
                           std::get<FakeQuantizeAttributes>(node.attributes).axis, type.shape))};
  return type;
}

struct Level {
  float quotient;
  int64_t rounded;
};

Level level_of(float x, float scale, int64_t zero, Rounding rounding, LevelFlaw flaw) {
  float quotient = flaw == reciprocal ? x * (1 / scale) : x / scale;
  if (flaw == half_quotient) quotient = rounded_to_half(quotient);
  const float shifted = quotient + static_cast<float>(zero);
  return {shifted, flaw == zero_before_rounding
                       ? round_to_integer(shifted, rounding)
                       : saturate(Wide{round_to_integer(quotient, rounding)} + zero)};
}

bool in_mask(Level level, Bounds limits, LevelFlaw flaw) {
  const Real value = flaw == mask_unrounded ? Real{level.quotient} : level.rounded;
  return flaw == mask_after_clamp ||
         (flaw == mask_strict ? limits.min < value && value < limits.max
                              : limits.min <= value && value <= limits.max);
}

}  // namespace

FaultModel finding_levels(LevelFlaw flaw) {
  return [=](IsolatedNode node) -> Results {
    const bool fakes = node.kind == OpKind::fake_quantize;
    require((fakes || (node.kind == OpKind::quantize && flaw <= half_quotient)) &&
            is_float(node.input().type.element));
    const TensorType encoding = encoding_of(node);
    const Bounds limits =
        fakes ? std::get<FakeQuantizeAttributes>(node.attributes).levels : Bounds();
    std::vector<float> values = decode_floats(node.input().type.element, node.input().data);
    std::vector<int64_t> levels;
    Bytes mask;
    for (size_t i = 0; i < values.size(); ++i) {
      const float scale = scale_at(encoding, i);
      const auto zero = static_cast<int64_t>(zero_at(encoding, i));
      const Level level = level_of(values[i], scale, zero, node.rounding(), flaw);
      levels.push_back(level.rounded);
      if (!fakes) continue;
      const int64_t removed = flaw == keeps_zero || flaw == returns_level ? 0 : zero;
      values[i] = static_cast<float>(saturate(level.rounded, limits) - removed) *
                  (flaw == returns_level ? 1 : scale);
      mask.push_back(in_mask(level, limits, flaw) ? 1 : 0);
    }
    if (!fakes) return {encoded(encoding.element, std::move(levels))};
    Results results = {Bytes(node.output().bytes()), mask};
    encode_floats(node.output().element, values, results[0]);
    return results;
  };
}

}  // namespace tilesim::diagnosis
