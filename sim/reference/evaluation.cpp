#include "sim/reference/evaluation.h"

namespace tilesim::reference {
namespace {

Expected saturated(Expected steps, Real zero, DataType type) {
  const auto [least, most] = bounds_of(type);
  return clamped(steps + Expected::exactly(zero), Expected::exactly(least),
                 Expected::exactly(most));
}

}  // namespace

Float Operand::real(size_t i) const {
  if (type.quantization.scales.empty()) return {stored[i]};
  return Float{centred(i)}.rounded() * Float{scale_at(type, i)};
}

std::vector<size_t> broadcast_positions(const Dims& part, const Dims& whole) {
  const Dims sizes = part.widened(whole.size(), 1);
  std::vector<size_t> positions;
  for_each_index(whole, [&](const Dims& at) {
    size_t position = 0;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      position = position * sizes[axis] + at[axis] % sizes[axis];
    }
    positions.push_back(position);
  });
  return positions;
}

Evaluation::Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
                       const Settings::Numerics& numerics)
    : tflite(graph.format == Format::tflite),
      attributes(node.attributes),
      numerics(numerics),
      output(graph.tensors[node.outputs.at(0)].type) {
  for (const std::optional<TensorId> id : node.inputs) {
    std::optional<Operand>& input = inputs_.emplace_back();
    if (id) input = {graph.tensors[*id].type, stored_values(array_in(graph, *id, values))};
  }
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

Expected Evaluation::from_integer(Expected x, const Factor& factor, Rounding rounding,
                                  Real divisor) const {
  const auto limit = [&](float real) {
    const Float steps = Float{real} / Float{output.quantization.scale()};
    return rounded(steps.range(), tflite ? Rounding::away : this->rounding());
  };
  const Expected steps =
      clamped(rescaled(x, factor, rounding, divisor), limit(attributes.activation.min),
              limit(attributes.activation.max));
  return saturated(steps, output.quantization.zero_point(), output.element);
}

Expected Evaluation::from_float(Float x, size_t element) const {
  x = smaller(larger(x, {attributes.activation.min}), {attributes.activation.max});
  if (output.element == DataType::float32) return x.range();
  if (output.element == DataType::float16) return x.rounded(output.element).range();
  return quantized(x, scale_at(output, element), zero_at(output, element));
}

/// 64 bits are all that the machine has, so they saturate where narrower types wrap.
Expected Evaluation::from_plain_integer(Real x) const {
  x = std::clamp<Real>(x, std::rint(attributes.activation.min),
                       std::rint(attributes.activation.max));
  if (output.element == DataType::int64) return saturated(Expected::exactly(x), 0, output.element);
  return Expected::exactly(wrapped(x, output.element));
}

Expected Evaluation::quantized(Float x, Real scale, Real zero) const {
  const Expected steps = (x / Float{scale}).range();
  return saturated(rounded(steps, rounding(Rounding::away)), zero, output.element);
}

Real wrapped(Real x, DataType type) {
  const Real least = bounds_of(type).min;
  const Real period = bounds_of(type).max - least + 1;
  const Real rest = std::fmod(x, period);
  return rest < least ? rest + period : rest >= least + period ? rest - period : rest;
}

}  // namespace tilesim::reference
