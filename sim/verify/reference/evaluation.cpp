#include "sim/verify/reference/evaluation.h"
#include "compiler/graph/op_view.h"
#include "isa/types/float_limits.h"

namespace tilesim::reference {
namespace {

namespace {

/// A type without infinities has NaN in their place, or else stops at its largest value.
Expected in_narrow_float(Float x, DataType type) {
  const Specials specials = definition_of(type).specials;
  const FloatLimits& limits = limits_of(type);
  const Float within = smaller(larger(x, {-limits.largest()}), {limits.largest()});
  if (specials == Specials::none) {
    return std::isnan(x.value) ? Expected::exactly(limits.largest()) : within.rounded(type).range();
  }
  if (specials == Specials::ieee) return x.rounded(type).range();
  // Its largest code is even, so a tie goes down.
  if (std::fabs(x.value) + x.error <= limits.overflow()) return within.rounded(type).range();
  return std::fabs(x.value) - x.error <= limits.overflow() ? Float{x.value, kRealInfinity}.range()
                                                           : Expected::exactly(NAN);
}

}  // namespace

Factor ratio(const Evaluation& op, float a, float b, float c, bool in_float32) {
  const float narrow = a * b / c;
  const Real real = Real{a} * b / c;
  return in_float32 && std::isfinite(narrow) ? op.factor(real, narrow) : op.factor(real);
}

}  // namespace

Float Operand::real(size_t i) const {
  if (type.quantization.scales.empty()) return {stored[i]};
  return Float{centred(i)}.rounded() * Float{scale_at(type, i)};
}

Real Operand::dequantized(size_t i) const {
  if (type.quantization.scales.empty()) return stored[i];
  return static_cast<float>(centred(i)) * scale_at(type, i);
}

std::vector<int64_t> Operand::integers() const {
  std::vector<int64_t> all(stored.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<int64_t>(stored[i]);
  return all;
}

Evaluation::Evaluation(const Graph& graph, const Node& node, const TensorValues& values,
                       const Settings::Numerics& numerics, const ExpectedSink& sink)
    : dialect(graph.dialect_of(node)),
      rules(OpView(graph, node).rules(numerics.reference)),
      activation(node.activation),
      numerics(numerics),
      output(graph.tensors[node.outputs.at(0)].type),
      graph_(graph),
      node_(node),
      values_(values),
      sink_(sink),
      lowest_(bounds_of(output.element).min),
      highest_(bounds_of(output.element).max) {
  for (const std::optional<TensorId> id : node.inputs) {
    std::optional<Operand>& input = inputs_.emplace_back();
    if (!id) continue;
    input = {graph.tensors[*id].type, {graph, *id, values}, graph.data_of(*id).has_value()};
  }
  const bool has_scale = output.quantization.per_tensor();
  if (has_scale) zero_ = output.quantization.zero_point();
  const auto limit = [&](float real) {
    const Float steps = Float{real} / Float{has_scale ? output.quantization.scale() : 1};
    return rounded(steps.range(), is_fixed_point() ? Rounding::away : rounding()) + zero_;
  };
  least_ = limit(activation.min);
  most_ = limit(activation.max);
}

std::optional<Operand> Evaluation::fed_back() const {
  if (!values_.contains(node_.outputs[0])) return std::nullopt;
  return Operand{output, {graph_, node_.outputs[0], values_}};
}

bool Evaluation::all_per_tensor() const {
  return output.quantization.per_tensor() && std::ranges::all_of(inputs_, [](const auto& input) {
           return !input || input->type.quantization.per_tensor();
         });
}

Factor Evaluation::factor(Real real, std::optional<Real> given) const {
  const Factor nearest = Factor::nearest(real, given.value_or(static_cast<double>(real)),
                                         static_cast<int>(numerics.multiplier_bits.value_or(31)));
  return is_fixed_point() && nearest.held < 0x1p-32L ? Factor{real, 0, 31} : nearest;
}

Factor Evaluation::elementwise_factor(float a, float b) const {
  return ratio(*this, a, b, output.quantization.scale(), rules.float32_factors);
}

Factor Evaluation::function_factor(float a, float b, float c) const {
  return ratio(*this, a, b, c, rules.float32_function_factors);
}

Expected Evaluation::from_float(Float x, size_t element) const {
  x = smaller(larger(x, {activation.min}), {activation.max});
  if (output.element == DataType::float32) return x.range();
  if (is_float(output.element)) return in_narrow_float(x, output.element);
  return quantized(x / Float{scale_at(output, element)}, zero_at(output, element));
}

Expected Evaluation::from_finite_float(Float x, size_t element) const {
  return from_float(
      dialect.finite_results ? smaller(larger(x, {-kLargestFloat}), {kLargestFloat}) : x, element);
}

Expected Evaluation::from_plain_integer(Wide x) const {
  const Real raised = std::max<Real>(wrapped(x, output.element), std::rint(activation.min));
  return Expected::exactly(std::min<Real>(raised, std::rint(activation.max)));
}

Expected Evaluation::quantized(Float steps, Real zero) const {
  return clamped(rounded(steps.range(), rounding(Rounding::away)) + zero, lowest_, highest_);
}

Real wrapped(Wide x, DataType type) {
  const auto [least, most] = bounds_of(type);
  const Wide period = Wide{most} - least + 1;  // a power of two
  return static_cast<int64_t>(((x - least) & (period - 1)) + least);
}

}  // namespace tilesim::reference
