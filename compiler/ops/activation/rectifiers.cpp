// RELU and its relatives.

#include <cmath>

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

void require_finite(std::string_view name, float value) {
  if (!std::isfinite(value)) throw InputError("{} is {}; accepted: finite values", name, value);
}

void check_with_alpha(const OpView& op) {
  require_alike(op);
  require_finite("alpha", op.attributes<AlphaAttributes>().alpha);
}

void check_hard_sigmoid(const OpView& op) {
  require_finite("alpha", op.attributes<HardSigmoidAttributes>().alpha);
  require_finite("beta", op.attributes<HardSigmoidAttributes>().beta);
  require_alike(op);
}

/// Each side has a multiplier of its own.
void leaky_relu_of_codes(OperatorContext& op, float alpha) {
  const Quantization& input = op.input_type(0).quantization;
  const Numerics numerics(op);
  const bool negates =
      alpha < 0 && numerics.rules().negates_after_slope && numerics.is_exact_fixed_point();
  const OutputStage plain = numerics.output_stage(numerics.factor(input.scale()));
  const OutputStage sloped =
      numerics.output_stage(numerics.factor(input.scale(), negates ? -alpha : alpha));
  const Rounding rounding = numerics.rounding();
  if (fits_table(op)) {
    return tabulate_steps(op, [&](int32_t x) {
      return x < 0 ? rescale(x, sloped.scale, rounding) * (negates ? -1 : 1)
                   : rescale(x, plain.scale, rounding);
    });
  }
  VectorExpression expression(op.builder());
  const Value x = expression.read(op.input(0));
  const int32_t zero = input.zero_point();
  const Value above = staged(x, {zero, plain}, rounding, x.type);
  const Value below = negates ? staged(staged(x, {zero, {sloped.scale}}, rounding),
                                       {0, numerics.output_stage(-1)}, rounding, x.type)
                              : staged(x, {zero, sloped}, rounding, x.type);
  const Value negative = compare(Comparison::lt, x, expression.integer(zero, x.type));
  expression.write(op.output(), select(negative, below, above));
  expression.build();
}

ConvertBlock clamping(const OperatorContext& op) {
  const Quantization& input = op.input_type(0).quantization;
  const int32_t zero = input.zero_point();
  const Numerics numerics(op);
  if (!numerics.rules().relu6_keeps_codes || op.activation() != Activation{0, 6}) {
    return {zero, numerics.output_stage(numerics.factor(input.scale()))};
  }
  const Wide six = round_to_integer(6 / input.scale(), Rounding::away);
  return {0, {.min = zero, .max = static_cast<int32_t>(saturate(six + zero, kInt32Bounds))}};
}

/// A factor as a Q0.15 in [1/2, 1), times 2^exponent.
struct ShortScale {
  explicit ShortScale(Scale full)
      : fraction{static_cast<int32_t>(
                     std::min<int64_t>(scaled(full.multiplier, {1, 16}), INT16_MAX)),
                 15},
        exponent(31 - full.shift) {}

  Scale fraction;
  int exponent;
};

/// x 2^exponent in 16 bits.
int64_t shifted(int64_t x, int exponent) {
  return saturate(exponent < 0 ? shift_rounded(x, -exponent, Rounding::away) : Wide{x} << exponent,
                  bounds_of(DataType::int16));
}

/// TFLite works in 16 bits, on the steps times 128. The gate is x / 3 in Q0.15, moved to [0, 1).
void hard_swish_of_codes(OperatorContext& op) {
  const Numerics numerics(op);
  const float fine_step = op.input_type(0).quantization.scale() / 128;
  const ShortScale to_output(numerics.scale(
      numerics.function_factor(fine_step, 1, op.output_type().quantization.scale())));
  const ShortScale to_gate(numerics.scale(numerics.function_factor(fine_step, 1, 3.0F / 32768)));
  tabulate_steps(op, [&](int32_t steps) {
    const int64_t x = int64_t{steps} * 128;
    const int early = std::max(to_gate.exponent - 1, 0);
    const int64_t third =
        shifted(scaled(shifted(x, early), to_gate.fraction), to_gate.exponent - early);
    const int64_t gate = (third + 32768) / 2;
    return shifted(gate * scaled(x, to_output.fraction) / 32768, to_output.exponent);
  });
}

/// The limits are the node's activation.
void lower_clamp(OperatorContext& op) {
  if (!all_per_tensor(op)) {
    VectorExpression expression(op.builder());
    return write_real(op, read_real(expression, op, 0));
  }
  const BufferView x = op.input(0);
  map(op.builder(), {{.opcode = Opcode::vconvert, .round = Numerics(op).rounding()}, clamping(op)},
      op.output(), {x});
}

void lower_leaky_relu(OperatorContext& op) {
  const float alpha = op.attributes<AlphaAttributes>().alpha;
  if (has_integer_kernel(op)) return leaky_relu_of_codes(op, alpha);
  lower_function(
      op, [=](auto x) { return x < 0 ? alpha * x : x; },
      [=](Value x) {
        const Value sloped = x * alpha;
        return select(is_negative(x), sloped, x);
      });
}

void lower_elu(OperatorContext& op) {
  const float alpha = op.attributes<AlphaAttributes>().alpha;
  lower_function(
      op, [=](auto x) { return x < 0 ? alpha * std::expm1(x) : x; },
      [=](Value x) {
        const Value curved = exp_minus_one(x) * alpha;
        return select(is_negative(x), curved, x);
      });
}

void lower_hard_sigmoid(OperatorContext& op) {
  const float alpha = op.attributes<HardSigmoidAttributes>().alpha;
  const float beta = op.attributes<HardSigmoidAttributes>().beta;
  lower_function(
      op, [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); },
      [=](Value x) {
        const Value line = x * alpha + beta;
        const Value rectified = maximum(line, zero_like(line));
        return minimum(rectified, x.expression->real(1));
      });
}

void lower_hard_swish(OperatorContext& op) {
  if (has_integer_kernel(op)) return hard_swish_of_codes(op);
  lower_function(
      op, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; },
      [](Value x) {
        const Value bounded = maximum(x, x.expression->real(-3));
        const Value gate = (bounded + 3.0F) / 6.0F;
        return bounded * minimum(gate, x.expression->real(1));
      });
}

}  // namespace

OpDef define_clamp() {
  return {.accepts = kEveryEncoding,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_clamp,
          .grouping = Grouping::any};
}

OpDef define_relu() {
  return {.accepts = kQuantized | kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_clamp,
          .tflite = {"RELU", 3}};
}

OpDef define_relu6() {
  return {.accepts = kQuantized | kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_clamp,
          .tflite = {"RELU6", 3}};
}

OpDef define_relu_0_to_1() {
  return {.accepts = kQuantized | kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_clamp,
          .tflite = {"RELU_0_TO_1", 1}};
}

OpDef define_relu_n1_to_1() {
  return {.accepts = kQuantized | kFloat,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_clamp,
          .tflite = {"RELU_N1_TO_1", 1}};
}

OpDef define_leaky_relu() {
  return {.accepts = kReal,
          .attributes = AlphaAttributes(),
          .check = check_with_alpha,
          .infer = infer_same,
          .lower = lower_leaky_relu,
          .grouping = Grouping::any,
          .tflite = {"LEAKY_RELU", 2}};
}

OpDef define_elu() {
  return {.accepts = kReal,
          .attributes = AlphaAttributes(),
          .check = check_with_alpha,
          .infer = infer_same,
          .lower = lower_elu,
          .grouping = Grouping::any,
          .tflite = {"ELU", 1}};
}

OpDef define_hard_sigmoid() {
  return {.accepts = kReal,
          .attributes = HardSigmoidAttributes(),
          .check = check_hard_sigmoid,
          .infer = infer_same,
          .lower = lower_hard_sigmoid,
          .grouping = Grouping::any};
}

OpDef define_hard_swish() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_hard_swish,
          .grouping = Grouping::any,
          .tflite = {"HARD_SWISH", 1},
          .onnx = "HardSwish"};
}

}  // namespace tilesim
