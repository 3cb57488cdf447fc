// The error function, and GELU, which is x times the normal distribution's integral up to x.
//
// Each polynomial is a least-squares fit of the relative error at 1,000 Chebyshev points of its
// interval, in double precision. The highest power comes first.

#include <cmath>
#include <numbers>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/function.h"

namespace tilesim {
namespace {

/// erf(z) / z as a function of z^2, for z up to 1.
constexpr std::array kNearZero = {-0.0005625396F, 0.0049160235F, -0.02670995F,
                                  0.112801306F,   -0.3761232F,   1.1283791F};

/// erfc(z) exp(z^2) / t as a function of t - 1/2, where t = 2 / (2 + z), for z up to 11.
constexpr std::array kTail = {-0.060245007F, 0.049112283F, 0.09548282F, -0.10316137F, -0.17187043F,
                              0.14575045F,   0.5589391F,   0.68716085F, 0.51079136F};

/// Beyond it, both forms of GELU are 0 or x in float32.
constexpr float kGeluReach = 15;
constexpr auto kRootOfHalf = static_cast<float>(1 / std::numbers::sqrt2);

// The approximate form is x (1 + tanh(kSlope (x + kCubic x^3))) / 2.
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

Value polynomial(std::span<const float> coefficients, Value x) {
  Value sum = x.expression->real(coefficients[0]);
  for (const float coefficient : coefficients.subspan(1)) sum = sum * x + coefficient;
  return sum;
}

/// erfc(z) for z from 0, given -z^2.
Value complement(Value z, Value exponent) {
  const Value t = 2.0F / (z + 2.0F);
  const Value ratio = polynomial(kTail, t - 0.5F) * t;
  return ratio * unary(Opcode::vexp, exponent);
}

Value erf_of(Value x) {
  const Value z = unary(Opcode::vabs, x);
  const Value square = x * x;
  const Value magnitude = 1.0F - complement(z, square * -1.0F);
  const Value far = magnitude * unary(Opcode::vsign, x);
  const Value near = polynomial(kNearZero, square) * x;
  return select(compare(Comparison::lt, z, x.expression->real(1)), near, far);
}

/// max(x, 0) - |x| erfc(|x| / sqrt(2)) / 2, in which nothing cancels.
Value gelu_of(Value x) {
  const Value magnitude = unary(Opcode::vabs, x);
  const Value bounded = minimum(magnitude, x.expression->real(kGeluReach));
  const Value minus_half = bounded * -0.5F;
  const Value exponent = minus_half * bounded;
  const Value dip = minus_half * complement(bounded * kRootOfHalf, exponent);
  return maximum(x, zero_like(x)) + dip;
}

/// (1 + tanh(u)) / 2 is 1 / (1 + exp(-2 u)).
Value approximate_gelu_of(Value x) {
  constexpr std::array kExponent = {static_cast<float>(-2 * kSlope * kCubic),
                                    static_cast<float>(-2 * kSlope)};
  const Value bounded = maximum(x, x.expression->real(-kGeluReach));
  const Value exponent = polynomial(kExponent, bounded * bounded) * bounded;
  return bounded / (unary(Opcode::vexp, exponent) + 1.0F);
}

void lower_erf(OperatorContext& op) {
  lower_function(op, [](auto x) { return std::erf(x); }, erf_of);
}

void lower_gelu(OperatorContext& op) {
  const auto exact = []<class Real>(Real x) {
    return x / 2 * std::erfc(x * static_cast<Real>(-1 / std::numbers::sqrt2));
  };
  const auto approximate = []<class Real>(Real x) {
    const Real cubic = x + static_cast<Real>(kCubic) * x * x * x;
    return x / 2 * (1 + std::tanh(static_cast<Real>(kSlope) * cubic));
  };
  if (op.attributes<GeluAttributes>().approximate)
    return lower_function(op, approximate, approximate_gelu_of);
  lower_function(op, exact, gelu_of);
}

}  // namespace

OpDef define_erf() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_erf,
          .grouping = Grouping::any,
          .onnx = "Erf"};
}

OpDef define_gelu() {
  return {.accepts = kReal,
          .attributes = GeluAttributes(),
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_gelu,
          .grouping = Grouping::any,
          .tflite = {"GELU", 3}};
}

}  // namespace tilesim
