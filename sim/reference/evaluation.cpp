#include "sim/reference/evaluation.h"

namespace tilesim::reference {

Float Operand::real(size_t i) const {
  if (type.quantization.scales.empty()) return {stored[i]};
  return Float{centred(i)}.rounded() * Float{scale_at(type, i)};
}

Real Operand::dequantized(size_t i) const {
  if (type.quantization.scales.empty()) return stored[i];
  return static_cast<float>(centred(i)) * scale_at(type, i);
}

Evaluation::Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
                       const Settings::Numerics& numerics)
    : tflite(graph.format == Format::tflite),
      attributes(node.attributes),
      numerics(numerics),
      output(graph.tensors[node.outputs.at(0)].type),
      graph_(graph),
      node_(node),
      values_(values),
      lowest_(bounds_of(output.element).min),
      highest_(bounds_of(output.element).max) {
  for (const std::optional<TensorId> id : node.inputs) {
    std::optional<Operand>& input = inputs_.emplace_back();
    if (!id) continue;
    input = {graph.tensors[*id].type, stored_values(array_in(graph, *id, values)),
             graph.data_of(*id).has_value()};
  }
  const bool has_scale = output.quantization.per_tensor();
  if (has_scale) zero_ = output.quantization.zero_point();
  const auto limit = [&](float real) {
    const Float steps = Float{real} / Float{has_scale ? output.quantization.scale() : 1};
    return rounded(steps.range(), tflite ? Rounding::away : rounding()) + zero_;
  };
  least_ = limit(attributes.activation.min);
  most_ = limit(attributes.activation.max);
}

std::optional<Operand> Evaluation::fed_back() const {
  if (!values_.contains(node_.outputs[0])) return std::nullopt;
  return Operand{output, stored_values(array_in(graph_, node_.outputs[0], values_))};
}

bool Evaluation::all_per_tensor() const {
  return output.quantization.per_tensor() && std::ranges::all_of(inputs_, [](const auto& input) {
           return !input || input->type.quantization.per_tensor();
         });
}

Factor Evaluation::factor(Real real, std::optional<Real> given) const {
  const Factor nearest = Factor::nearest(real, given.value_or(static_cast<double>(real)),
                                         static_cast<int>(numerics.multiplier_bits.value_or(31)));
  return tflite && nearest.held < 0x1p-32L ? Factor{real, 0, 31} : nearest;
}

Factor Evaluation::elementwise_factor(float a, float b) const {
  const float step = output.quantization.scale();
  const float narrow = a * b / step;
  const Real real = Real{a} * b / step;
  return tflite && std::isfinite(narrow) ? factor(real, narrow) : factor(real);
}

Expected Evaluation::from_float(Float x, size_t element) const {
  x = smaller(larger(x, {attributes.activation.min}), {attributes.activation.max});
  if (output.element == DataType::float32) return x.range();
  if (output.element == DataType::float16) return x.rounded(output.element).range();
  return quantized(x, scale_at(output, element), zero_at(output, element));
}

/// 64 bits are all that the machine has, so they saturate where narrower types wrap.
Expected Evaluation::from_plain_integer(Real x) const {
  x = std::max<Real>(x, std::rint(attributes.activation.min));
  x = std::min<Real>(x, std::rint(attributes.activation.max));
  if (output.element == DataType::int64) return clamped(Expected::exactly(x), output.element);
  return Expected::exactly(wrapped(x, output.element));
}

Expected Evaluation::quantized(Float x, Real scale, Real zero) const {
  const Expected steps = (x / Float{scale}).range();
  return clamped(rounded(steps, rounding(Rounding::away)) + zero, lowest_, highest_);
}

Real wrapped(Real x, DataType type) {
  const Real least = bounds_of(type).min;
  const Real period = bounds_of(type).max - least + 1;
  const Real rest = std::fmod(x, period);
  return rest < least ? rest + period : rest >= least + period ? rest - period : rest;
}

}  // namespace tilesim::reference
