// The logistic function, and tanh(x) = 2 logistic(2 x) - 1.

#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/interpolation.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/sigmoid_table.h"

namespace tilesim {
namespace {

using enum DataType;

/// To steps of 1 / (3 2^12). The factor is cut to 15 bits, unless the scale is about 2^-12 or a
/// power of two above that, up to 2^`largest_exact`.
Scale to_table_steps(float scale, int largest_exact) {
  const std::optional<int32_t> exponent = exponent_of(scale);
  if (exponent && *exponent >= -12 && *exponent <= largest_exact) return {3 << (*exponent + 12), 0};
  double multiplier = scale * 3.0 * 4096;
  int32_t shift = 0;
  for (; multiplier <= INT16_MAX / 2.0 && shift < 31; ++shift) multiplier *= 2;
  return {static_cast<int32_t>(std::min<double>(multiplier, INT32_MAX)), shift};
}

void lower_int16(OperatorContext& op, Value (*kernel)(const BufferView&, Value, Scale),
                 int largest_exact) {
  require_symmetric(op);
  require_output_codes(op, 0x1p-15F, 0);
  VectorExpression expression(op.builder());
  const Value result = kernel(sigmoid_table(op.builder()), expression.read(op.input(0)),
                              to_table_steps(op.input_type(0).quantization.scale(), largest_exact));
  expression.write(op.output(), result);
  expression.build();
}

/// 1 / (1 + exp(-|x|)) in Q0.31.
int64_t upper_logistic(int64_t x, int fraction_bits) {
  return half_reciprocal((int64_t{fixed_exp(-std::abs(x), fraction_bits)} + INT32_MAX + 1) / 2);
}

// Both take Q4.27 to Q0.31.

int64_t fixed_logistic(int64_t x) {
  return x < 0 ? INT32_MAX - upper_logistic(x, 27) : upper_logistic(x, 27);
}

int64_t fixed_tanh(int64_t x) { return (upper_logistic(x, 26) - (1 << 30)) * (x < 0 ? -2 : 2); }

/// Where x could pass 15, the result is the lowest or the highest code.
void tabulate_fixed_point(OperatorContext& op, int64_t (*kernel)(int64_t), int result_bits,
                          int32_t zero_point) {
  require_output_codes(op, std::ldexp(1.0F, -result_bits), zero_point);
  const Scale scale = Scale::from_real(op.input_type(0).quantization.scale() * 0x1p27);
  const double radius = std::floor(std::ldexp(15.0, scale.shift - 4));
  const Rounding rounding = Numerics(op).rounding(Rounding::away);
  tabulate_steps(op, [&](int32_t steps) -> int64_t {
    if (std::abs(steps) >= radius) return steps > 0 ? INT32_MAX : INT32_MIN;
    return scaled(kernel(scaled(steps, scale, Rounding::twice)), {1, 31 - result_bits}, rounding);
  });
}

bool has_int16_kernel(const OperatorContext& op) {
  return has_integer_kernel(op) && op.input_type(0).element == int16;
}

bool is_fixed_point_int8(const OperatorContext& op) {
  return Numerics(op).rules().fixed_point_functions && op.input_type(0).element == int8;
}

void lower_logistic(OperatorContext& op) {
  if (has_int16_kernel(op)) return lower_int16(op, table_logistic, -12);
  if (is_fixed_point_int8(op)) return tabulate_fixed_point(op, fixed_logistic, 8, INT8_MIN);
  lower_function(op, [](auto x) { return 1 / (1 + std::exp(-x)); }, float_logistic);
}

void lower_tanh(OperatorContext& op) {
  if (has_int16_kernel(op)) return lower_int16(op, table_tanh, -11);
  if (is_fixed_point_int8(op)) return tabulate_fixed_point(op, fixed_tanh, 7, 0);
  lower_function(op, [](auto x) { return std::tanh(x); }, float_tanh);
}

}  // namespace

OpDef define_logistic() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_logistic,
          .grouping = Grouping::any,
          .tflite = {"LOGISTIC", 3},
          .onnx = "Sigmoid"};
}

OpDef define_tanh() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_tanh,
          .grouping = Grouping::any,
          .tflite = {"TANH", 3},
          .onnx = "Tanh"};
}

}  // namespace tilesim
