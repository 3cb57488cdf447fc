// Quotients and remainders. An integer divisor of zero faults.

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// TFLite shifts both operands up as far as they go, and multiplies by a Newton reciprocal.
void divide_codes(OperatorContext& op) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  const Numerics numerics(op);
  const float dividend_step = a.quantization.scale();
  const float divisor_step = b.quantization.scale();
  const float step = op.output_type().quantization.scale();
  OutputStage output = numerics.output_stage(numerics.rules().float32_factors
                                                 ? dividend_step / (divisor_step * step)
                                                 : dividend_step / (double{divisor_step} * step));
  const Scale factor = std::exchange(output.scale, {});

  VectorExpression expression(op.builder());
  const Value divisor = centred(expression.read(op.input(1)), b, int32);
  const Value magnitude = unary(Opcode::vabs, divisor);
  const Value sign = divisor / magnitude;
  const Value divisor_zeros = unary(Opcode::vclz, magnitude);
  const Value reciprocal = half_reciprocal(normalised(magnitude, divisor_zeros));

  const Value dividend = centred(expression.read(op.input(0)), a, int32) * sign;
  const Value complement = staged(dividend, {-1, {{-1, 0}}});
  const Value sign_bits = unary(Opcode::vclz, maximum(dividend, complement));
  const Value quotient =
      scaled(times(normalised(dividend, sign_bits), reciprocal), {factor.multiplier, 31});
  const Value shift = staged(Opcode::vsub, sign_bits, divisor_zeros,
                             {.output = {.zero = factor.shift - 1, .min = 0}});
  expression.write(op.output(), staged(Opcode::vshr, quotient, shift, {.output = output},
                                       numerics.rounding(Rounding::away), a.element));
  expression.build();
}

/// A float32 as the sum of two with 12 bits each, whose products are exact.
std::array<Value, 2> halves(Value x) {
  const Value kept = scaled(x.as(int32), {1, 12}, Rounding::floor);
  const Value high = scaled(kept, {1 << 12, 0}).as(float32);
  return {high, x - high};
}

struct Division {
  Value quotient;
  Value remainder;
};

/// The remainder is exact. A float quotient may have been rounded up to a whole number, and the
/// remainder then has the other sign.
Division truncated(Value a, Value b) {
  if (!is_float(a.type)) {
    const Value quotient =
        a.expression->apply(Instruction{.opcode = Opcode::vdiv, .round = Rounding::trunc},
                            size_of(a.type) < 4 ? int32 : int64, {a, b});
    return {quotient, a - quotient * b};
  }
  const Value quotient = unary(Opcode::vround, a / b, Rounding::trunc);
  const Value product = quotient * b;
  const auto [q_high, q_low] = halves(quotient);
  const auto [b_high, b_low] = halves(convert(b, float32));
  Value lost = q_high * b_high - product;
  lost = lost + q_high * b_low;
  lost = lost + q_low * b_high;
  lost = lost + q_low * b_low;
  const Value remainder = (a - product) - lost;
  // An infinite divisor would give NaN.
  return {quotient, select(compare(Comparison::eq, quotient, zero_like(quotient)), a, remainder)};
}

Value differ_in_sign(Value remainder, Value divisor) {
  return is_negative(unary(Opcode::vsign, remainder) * divisor);
}

void lower_div(OperatorContext& op) {
  if (has_integer_kernel(op)) return divide_codes(op);
  lower_plain_binary(op, Opcode::vdiv, Rounding::trunc);
}

void lower_floor_div(OperatorContext& op) {
  if (!is_float(op.output_type().element)) {
    return lower_plain_binary(op, Opcode::vdiv, Rounding::floor);
  }
  VectorExpression expression(op.builder());
  const Value a = read_real(expression, op, 0);
  const Value b = read_real(expression, op, 1);
  const auto [quotient, remainder] = truncated(a, b);
  write_real(op, quotient - convert(differ_in_sign(remainder, b), float32));
}

void lower_floor_mod(OperatorContext& op) {
  VectorExpression expression(op.builder());
  const Value a = read_real(expression, op, 0);
  const Value b = read_real(expression, op, 1);
  Value remainder = truncated(a, b).remainder;
  // A float quotient has 24 bits, so a large one leaves a remainder that is above the divisor.
  if (is_float(a.type)) remainder = truncated(remainder, b).remainder;
  const Value moved = remainder + b;
  write_real(op, select(differ_in_sign(remainder, b), moved, remainder));
}

}  // namespace

OpDef define_div() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_div,
          .grouping = Grouping::activated,
          .tflite = {"DIV", 2},
          .onnx = "Div"};
}

OpDef define_floor_div() {
  return {.accepts = kPlain,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_floor_div,
          .tflite = {"FLOOR_DIV", 3}};
}

OpDef define_floor_mod() {
  return {.accepts = kPlain,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_floor_mod,
          .tflite = {"FLOOR_MOD", 2}};
}

}  // namespace tilesim
