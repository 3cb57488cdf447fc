// Functions of one input. Each gives its real value with a count of float32 roundings, which
// docs/operators/bounds.md derives. ONNX's tables round once, so the same bounds hold for them.

#include <numbers>

#include "sim/verify/reference/integer_functions.h"

namespace tilesim::reference {
namespace {

/// TFLite fills a table with the host's float32 functions. They and the formula around them take up
/// to 8 roundings, and the reciprocal of the scale one more.
void of_floats(const Evaluation& op, const std::function<Float(Real)>& function) {
  const Operand& x = op.input(0);
  if (op.has_integer_kernel() && !is_8_bit(x.type.element)) {
    return interpolated_words(op, [&](Real at) { return function(at).value; });
  }
  op.each_distinct([&](size_t i) {
    Float y = function(x.dequantized(i));
    if (op.has_integer_kernel() && std::isfinite(y.value)) {
      y.error += 9 * kRounding * std::fabs(y.value);
    }
    return op.from_float(y, i);
  });
}

/// TFLite gives the code `otherwise` from 0 down.
void of_positives(const Evaluation& op, int64_t otherwise, Float (*function)(Real)) {
  if (!op.has_integer_kernel()) return of_floats(op, function);
  const Real end = (otherwise - zero_at(op.output, 0)) * op.output.quantization.scale();
  of_floats(op, [&](Real x) { return x > 0 ? function(x) : Float{end}; });
}

bool has_int16_kernel(const Evaluation& op) {
  return op.has_integer_kernel() && op.input(0).type.element == DataType::int16;
}

bool has_fixed_point_bytes(const Evaluation& op) {
  return op.rules.fixed_point_functions && op.input(0).type.element == DataType::int8;
}

Float exact_gelu(Real x) {
  const Real y = x / 2 * std::erfc(-x / std::numbers::sqrt2_v<Real>);
  return after_roundings(y, 16 + (x < 0 ? x * x / 2 : 0.1L));
}

Float approximate_gelu(Real x) {
  const Real w = std::sqrt(8 / std::numbers::pi_v<Real>) * (x + 0.044715L * x * x * x);
  return after_roundings(x / (1 + std::exp(-w)), 3 + 5 * (w < 0 ? -w : 0.28L));
}

/// By products, a root, or exp(y log |x|), where the logarithm's and the product's errors count in
/// proportion to the product. So does that of a large integer exponent.
Float power_of(Real x, Real y, bool fixed) {
  if (fixed && std::fabs(y) == 0.5L && x < 0) return {std::sqrt(x)};
  if (fixed && y == -0.5L && x == 0) return {1 / x};
  const Real result = std::pow(x, y);
  if (fixed && std::fabs(y) == 0.5L) return after_roundings(result, 2);
  if (fixed && std::fabs(y) <= 16 && std::trunc(y) == y) {
    return after_roundings(result, 2 * std::fabs(y));
  }
  const Real product = result == 0 ? 0 : std::fabs(std::log(std::fabs(result)));
  return after_roundings(result, 1 + (static_cast<float>(y) == y ? 2 : 3) * product);
}

}  // namespace

void evaluate_neg(const Evaluation& op) {
  const Operand& x = op.input(0);
  if (!x.is_plain_integer()) return of_floats(op, [](Real at) { return Float{-at}; });
  op.each([&](size_t i) { return op.from_plain_integer(-exact_integer(x.stored[i])); });
}

void evaluate_floor(const Evaluation& op) {
  of_floats(op, [](Real x) { return Float{std::floor(x)}; });
}

void evaluate_ceil(const Evaluation& op) {
  of_floats(op, [](Real x) { return Float{std::ceil(x)}; });
}

void evaluate_round(const Evaluation& op) {
  of_floats(op, [](Real x) { return Float{std::rint(x)}; });
}

void evaluate_square(const Evaluation& op) {
  of_floats(op, [](Real x) { return Float{x} * Float{x}; });
}

void evaluate_sqrt(const Evaluation& op) {
  of_floats(op, [](Real x) { return after_roundings(std::sqrt(x), 1); });
}

void evaluate_rsqrt(const Evaluation& op) {
  if (op.has_integer_kernel() && (!has_int16_kernel(op) || op.rules.fixed_point_functions)) {
    return fixed_point_rsqrt(op);
  }
  of_positives(op, INT16_MAX, [](Real x) { return after_roundings(1 / std::sqrt(x), 2); });
}

void evaluate_exp(const Evaluation& op) {
  of_floats(op, [](Real x) { return after_roundings(std::exp(x), 1); });
}

void evaluate_sin(const Evaluation& op) {
  of_floats(op, [](Real x) { return after_roundings(std::sin(x), 1); });
}

void evaluate_cos(const Evaluation& op) {
  of_floats(op, [](Real x) { return after_roundings(std::cos(x), 1); });
}

/// The lowest int16 is below the range of any type of code.
void evaluate_log(const Evaluation& op) {
  of_positives(op, INT16_MIN, [](Real x) { return after_roundings(std::log(x), 1); });
}

void evaluate_logistic(const Evaluation& op) {
  if (has_int16_kernel(op)) return logistic_of_words(op);
  if (has_fixed_point_bytes(op)) {
    return fixed_point_sigmoid(op, [](Real x) { return 256 / (1 + std::exp(-x)); });
  }
  of_floats(op, [](Real x) { return logistic_of({x}); });
}

void evaluate_tanh(const Evaluation& op) {
  if (has_int16_kernel(op)) return tanh_of_words(op);
  if (has_fixed_point_bytes(op)) {
    return fixed_point_sigmoid(op, [](Real x) { return 128 * std::tanh(x); });
  }
  of_floats(op, [](Real x) { return tanh_of({x}); });
}

void evaluate_erf(const Evaluation& op) {
  of_floats(op, [](Real x) { return after_roundings(std::erf(x), 5); });
}

/// A table works out 1 + tanh, which cancels, so its 8 roundings are of x. Far below 0, the result
/// is 0 in any format.
void evaluate_gelu(const Evaluation& op) {
  const bool table =
      op.attributes<GeluAttributes>().approximate && is_8_bit(op.input(0).type.element);
  const Real rounding = op.dialect.float32_tables ? kRounding : 0x1p-53L;
  of_floats(op, [&](Real x) {
    const Float y = (op.attributes<GeluAttributes>().approximate ? approximate_gelu
                                                                 : exact_gelu)(std::max(x, -40.0L));
    return table ? Float{y.value, y.error + 8 * rounding * std::fabs(x)} : y;
  });
}

void evaluate_elu(const Evaluation& op) {
  of_floats(op, [&](Real x) {
    return x < 0 ? after_roundings(op.attributes<AlphaAttributes>().alpha * std::expm1(x), 4.5L)
                 : Float{x};
  });
}

void evaluate_leaky_relu(const Evaluation& op) {
  if (op.has_integer_kernel()) return leaky_relu_of_codes(op);
  of_floats(op, [&](Real x) {
    return x < 0 ? Float{x} * Float{op.attributes<AlphaAttributes>().alpha} : Float{x};
  });
}

void evaluate_hard_sigmoid(const Evaluation& op) {
  const auto own = op.attributes<HardSigmoidAttributes>();
  of_floats(op, [&](Real x) {
    const Float line = Float{x} * Float{own.alpha} + Float{own.beta};
    return smaller(larger(line, {0}), {1});
  });
}

void evaluate_hard_swish(const Evaluation& op) {
  if (op.has_integer_kernel()) return hard_swish_of_bytes(op);
  of_floats(op, [](Real x) {
    return x <= -3 ? Float{0} : x >= 3 ? Float{x} : after_roundings(x * (x + 3) / 6, 3);
  });
}

void evaluate_pow(const Evaluation& op) {
  const Operand& exponents = op.input(1);
  const bool fixed = exponents.constant && exponents.stored.size() == 1;
  op.each_pair([&](size_t i, size_t j, size_t k) {
    return op.from_float(power_of(op.input(0).dequantized(j), exponents.dequantized(k), fixed), i);
  });
}

}  // namespace tilesim::reference
