// Powers, roots, the exponential and the logarithm.

#include <cmath>
#include <limits>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;
using Floats = std::numeric_limits<float>;

/// Up to it, products are quicker and no less accurate than a logarithm.
constexpr float kLargestProduct = 16;

/// A function of positive numbers, for whose other arguments TFLite gives one of the output's ends.
template <class Generic>
HostFunction of_positives(const OperatorContext& op, int64_t Bounds::* end, Generic function) {
  if (!has_integer_kernel(op)) return function;
  const TensorType& output = op.output_type();
  const int64_t steps = bounds_of(output.element).*end - output.quantization.zero_point();
  // A table of bytes is clamped, so there an infinity reaches the end under any rounding.
  const float otherwise = fits_table(op) ? (end == &Bounds::min ? -1.0F : 1.0F) * Floats::infinity()
                                         : static_cast<float>(steps) * output.quantization.scale();
  return [=](auto x) { return x > 0 ? function(x) : otherwise; };
}

/// The inverse root of the steps is kept with 20 fraction bits, and then rescaled.
void fixed_point_rsqrt(OperatorContext& op) {
  constexpr int32_t kFractionBits = 20;
  const Numerics numerics(op);
  const Quantization& input = op.input_type(0).quantization;
  const float step = op.output_type().quantization.scale();
  OutputStage output = numerics.output_stage(1 / (numerics.rules().float32_factors
                                                      ? double{std::sqrt(input.scale()) * step}
                                                      : std::sqrt(double{input.scale()}) * step));
  output.scale.shift += kFractionBits;
  if (fits_table(op)) {
    return tabulate_steps(op, [&](int32_t steps) {
      if (steps <= 0) return INT64_MAX;
      const int64_t root = scaled(int64_t{1} << kFractionBits, inverse_root(steps), Rounding::up);
      return rescale(root, output.scale, numerics.rounding());
    });
  }
  VectorExpression expression(op.builder());
  const Value x = expression.read(op.input(0));
  const InverseRoot inverse(staged(x, {input.zero_point(), {.min = 1}}));
  const Value root =
      staged(Opcode::vshr, inverse.multiplier, inverse.shift, {.src2 = {kFractionBits}});
  const Value result = staged(root, {0, output}, numerics.rounding(), int16);
  const Value positive = compare(Comparison::gt, x, expression.integer(input.zero_point(), int16));
  expression.write(op.output(), select(positive, result, expression.integer(INT16_MAX, int16)));
  expression.build();
}

/// The exponent, if it is one constant.
std::optional<float> fixed_exponent(const OperatorContext& op) {
  const TensorType& type = op.input_type(1);
  const std::optional<ByteView>& data = op.constant(1);
  if (!data || type.shape.product() != 1) return std::nullopt;
  if (is_float(type.element)) return decode_floats(type.element, *data).at(0);
  const int64_t code = decode_integers(type.element, *data).at(0);
  if (holds_reals(type)) {
    return static_cast<float>(code - type.quantization.zero_point()) * type.quantization.scale();
  }
  if (!signed_bounds(Floats::digits).contains(code)) return std::nullopt;
  return static_cast<float>(code);
}

Value whole_power(Value x, int exponent) {
  if (exponent < 0) return whole_power(1.0F / x, -exponent);
  if (exponent <= 1) return exponent == 0 ? x.expression->real(1) : x;
  const Value even = whole_power(x * x, exponent / 2);
  return exponent % 2 == 0 ? even : even * x;
}

/// The exponent may be a plain integer, of which a float could lose the last bit.
Value is_odd(Value y) {
  VectorExpression& expression = *y.expression;
  const Value half = is_float(y.type) ? unary(Opcode::vround, y * 0.5F, Rounding::trunc)
                                      : y / expression.integer(2);
  const Value rest = unary(Opcode::vabs, y - (half + half));
  return compare(Comparison::eq, rest,
                 is_float(y.type) ? expression.real(1) : expression.integer(1));
}

/// exp(y log |x|), with the signs and the special cases of C's pow.
Value any_power(Value x, Value exponent) {
  VectorExpression& expression = *x.expression;
  const Value y = convert(exponent, float32);
  const Value zero = expression.real(0);
  const Value logarithm = unary(Opcode::vlog, unary(Opcode::vabs, x));
  const Value product = y * logarithm;
  const Value base_counts = compare(Comparison::ne, logarithm, zero);
  const Value both_count = both(base_counts, compare(Comparison::ne, y, zero));
  const Value magnitude = unary(Opcode::vexp, select(both_count, product, zero));

  const Value has_sign_bit = is_negative(x.as(integer_like(x.type)));
  const Value flips = both(has_sign_bit, is_odd(exponent));
  const Value power = select(flips, magnitude * -1.0F, magnitude);
  if (!is_float(exponent.type)) return power;

  const Value is_finite = compare(Comparison::gt, x, expression.real(-Floats::infinity()));
  const Value needs_whole = both(is_finite, is_negative(x));
  const Value undefined = both(needs_whole, compare(Comparison::ne, y, unary(Opcode::vround, y)));
  return select(undefined, expression.real(Floats::quiet_NaN()), power);
}

void lower_exp(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return std::exp(x); }, [](Value x) { return unary(Opcode::vexp, x); });
}

void lower_log(OperatorContext& op) {
  lower_function(op, of_positives(op, &Bounds::min, [](auto x) { return std::log(x); }),
                 [](Value x) { return unary(Opcode::vlog, x); });
}

void lower_square(OperatorContext& op) {
  lower_function(op, [](auto x) { return x * x; }, [](Value x) { return x * x; });
}

void lower_sqrt(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return std::sqrt(x); }, [](Value x) { return unary(Opcode::vsqrt, x); });
}

void lower_rsqrt(OperatorContext& op) {
  if (has_integer_kernel(op) && (fits_table(op) || Numerics(op).rules().fixed_point_functions)) {
    return fixed_point_rsqrt(op);
  }
  lower_function(op, of_positives(op, &Bounds::max, [](auto x) { return 1 / std::sqrt(x); }),
                 [](Value x) { return 1.0F / unary(Opcode::vsqrt, x); });
}

/// Where encodings mix, the exponent may even be a plain integer.
void check_pow(const OpView& op) { require_alike(op, op.dialect().one_element_type ? 2 : 1); }

void lower_pow(OperatorContext& op) {
  const std::optional<float> exponent = fixed_exponent(op);
  if (exponent && fits_table(op)) {
    return tabulate(op, [y = *exponent](double x) { return std::pow(x, double{y}); });
  }
  VectorExpression expression(op.builder());
  const Value x = read_real(expression, op, 0);
  if (exponent == 0.5F) return write_real(op, unary(Opcode::vsqrt, x));
  if (exponent == -0.5F) return write_real(op, 1.0F / unary(Opcode::vsqrt, x));
  if (exponent && std::fabs(*exponent) <= kLargestProduct && std::trunc(*exponent) == *exponent) {
    return write_real(op, whole_power(x, static_cast<int>(*exponent)));
  }
  write_real(op, any_power(x, read_real(expression, op, 1)));
}

}  // namespace

OpDef define_exp() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_exp,
          .grouping = Grouping::any,
          .tflite = {"EXP", 2},
          .onnx = "Exp"};
}

OpDef define_log() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_log,
          .grouping = Grouping::any,
          .tflite = {"LOG", 2},
          .onnx = "Log"};
}

OpDef define_square() {
  return {.accepts = kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_square,
          .tflite = {"SQUARE", 1}};
}

OpDef define_sqrt() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_sqrt,
          .grouping = Grouping::any,
          .tflite = {"SQRT", 2},
          .onnx = "Sqrt"};
}

OpDef define_rsqrt() {
  return {.accepts = kQuantized | kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_rsqrt,
          .tflite = {"RSQRT", 3}};
}

OpDef define_pow() {
  return {.accepts = kReal,
          .most_inputs = 2,
          .check = check_pow,
          .infer = infer_broadcast,
          .lower = lower_pow,
          .grouping = Grouping::any,
          .tflite = {"POW", 1}};
}

}  // namespace tilesim
