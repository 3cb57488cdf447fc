#include "compiler/import/onnx/formulas.h"

#include <numbers>

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using X = const Term&;

Term softplus(X x) { return greater_of(x, 0.0F) + log_one_plus(exponential(-absolute(x))); }

Term swish(X x, float alpha) { return x * sigmoid(alpha == 1 ? x : x * alpha); }

/// For x from 0. Above 2^14, the 1 under the root is lost anyway, and the square may overflow.
Term inverse_sinh(X x) {
  const Term square = x * x;
  return choose(x > 0x1p14F, logarithm(x) + std::numbers::ln2_v<float>,
                log_one_plus(x + square / (square_root(square + 1.0F) + 1.0F)));
}

/// The root of the power, so that it overflows only where the result does.
Term half_power(X x) {
  const Term root = exponential(absolute(x) * 0.5F);
  return root * 0.5F * root;
}

Term hyperbolic_sine(X x) {
  const Term rise = exp_less_one(x);
  return choose(absolute(x) > 9.0F, half_power(x) * Term(OpKind::sign, {x}),
                choose(x < -1.0F, (exponential(x) - exponential(-x)) * 0.5F,
                       (rise + rise / (rise + 1.0F)) * 0.5F));
}

// clang-format off
constexpr auto kFormulas = std::to_array<Formula>({
    {"Acosh", [](X x, float, float) { return logarithm(x) + log_one_plus(square_root(lesser_of((x - 1.0F) / lesser_of(x, 0x1p100F), 1.0F) * (1.0F + 1.0F / x))); }},
    {"Affine", [](X x, float a, float b) { return x * a + b; }, {{{"alpha", 1}, {"beta", 0}}}, true},
    {"Asinh", [](X x, float, float) { return inverse_sinh(absolute(x)) * Term(OpKind::sign, {x}); }},
    {"Atanh", [](X x, float, float) { return (log_one_plus(x) - log_one_plus(-x)) * 0.5F; }},
    {"Celu", [](X x, float a, float) { return greater_of(x, 0.0F) + lesser_of(exp_less_one(x / a) * a, 0.0F); }, {{{"alpha", 1}}}},
    {"Cosh", [](X x, float, float) { const Term half = half_power(x); return half + 0.25F / half; }},
    {"Elu", [](X x, float a, float) { return Term(OpKind::elu, {x}, AlphaAttributes{a}); }, {{{"alpha", 1}}}, true},
    {"Expm1", [](X x, float, float) { return exp_less_one(x); }},
    {"HardSigmoid", [](X x, float a, float b) { return Term(OpKind::hard_sigmoid, {x}, HardSigmoidAttributes{a, b}); }, {{{"alpha", 0.2F}, {"beta", 0.5F}}}, true},
    {"LeakyRelu", [](X x, float a, float) { return Term(OpKind::leaky_relu, {x}, AlphaAttributes{a}); }, {{{"alpha", 0.01F}}}, true},
    {"Log1p", [](X x, float, float) { return log_one_plus(x); }},
    {"Mish", [](X x, float, float) { return x * hyperbolic_tangent(softplus(x)); }},
    {"Relu", [](X x, float, float) { return limited(x, {.min = 0}); }, {}, true},
    {"ScaledTanh", [](X x, float a, float b) { return hyperbolic_tangent(x * b) * a; }, {{{"alpha", 1}, {"beta", 1}}}, true},
    {"Selu", [](X x, float a, float g) { return Term(OpKind::elu, {x}, AlphaAttributes{a}) * g; }, {{{"alpha", 1.67326319F}, {"gamma", 1.05070102F}}}},
    {"Shrink", [](X x, float b, float l) { return choose(x < -l, x + b, choose(x > l, x - b, 0.0F)); }, {{{"bias", 0}, {"lambd", 0.5F}}}},
    {"Sigmoid", [](X x, float, float) { return sigmoid(x); }, {}, true},
    {"Sinh", [](X x, float, float) { return hyperbolic_sine(x); }},
    {"Softplus", [](X x, float, float) { return softplus(x); }},
    {"Softsign", [](X x, float, float) { return x / (absolute(x) + 1.0F); }},
    {"Swish", [](X x, float a, float) { return swish(x, a); }, {{{"alpha", 1}}}},
    {"Tan", [](X x, float, float) { return Term(OpKind::sin, {x}) / Term(OpKind::cos, {x}); }},
    {"Tanh", [](X x, float, float) { return hyperbolic_tangent(x); }, {}, true},
    {"ThresholdedRelu", [](X x, float a, float) { return choose(x > a, x, 0.0F); }, {{{"alpha", 1}}}},
});
// clang-format on

}  // namespace

std::span<const Formula> formula_table() { return kFormulas; }

const Formula& formula_named(std::string_view name) {
  for (const Formula& row : kFormulas) {
    if (lower_case(row.name) == lower_case(name)) return row;
  }
  throw InputError("an activation is '{}'; accepted: {}", printable(name),
                   join(kFormulas, ", ", &Formula::name));
}

void formula(Call& call, const Translation& row) {
  const Formula& own = formula_named(row.name);
  const auto value = [&](const Formula::Parameter& one) {
    return one.name.empty() ? 0 : call.real(one.name, one.usual);
  };
  call.set_real_result(
      own.of(call.real_input(0), value(own.parameters[0]), value(own.parameters[1])));
}

void gated_unit(Call& call, const Translation& row) {
  call.require_shape(call.input(1), call.shape(call.input(0)), "second input");
  const Term gate = call.real_input(0);
  const Term open = row.becomes == OpKind::gelu
                        ? Term(row.becomes, {gate},
                               GeluAttributes{call.choice("approximate", {"none", "tanh"}) == 1})
                        : swish(gate, call.real("alpha", 1));
  call.set_real_result(open * call.real_input(1));
}

}  // namespace tilesim::onnx
