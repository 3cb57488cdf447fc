// Making truth values, and combining them.

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

bool compares_bytes(const OpView& op) {
  return has_integer_kernel(op) && is_8_bit(op.input_type(0).element);
}

void check_comparison(const OpView& op) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  require_type("the output", op.output_type().element, {boolean});
  if (compares_bytes(op)) return require_quantized("input 1", b, {a.element});
  if (holds_reals(a) != holds_reals(b)) {
    throw InputError("only one input is a plain integer; accepted: both or neither");
  }
  if (op.dialect().one_element_type) require_type("the input 1", b.element, {a.element});
}

/// TFLite rounds each real number to a multiple of 1/256, so close ones are equal. Their difference
/// saturates, which keeps its sign.
Value compare_bytes(VectorExpression& expression, OperatorContext& op, Comparison test) {
  const Numerics numerics(op);
  const auto stage = [&](size_t i) {
    const Quantization& input = op.input_type(i).quantization;
    return InputStage{input.zero_point(), numerics.scale(input.scale())};
  };
  const Value a = expression.read(op.input(0));
  const Value difference = staged(Opcode::vsub, a, expression.read(op.input(1)),
                                  {stage(0), stage(1), 8}, numerics.rounding(), int8);
  return compare(test, difference, zero_like(difference));
}

Value comparison(VectorExpression& expression, OperatorContext& op, Comparison test) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  const bool tests_equality = test == Comparison::eq || test == Comparison::ne;
  if (compares_bytes(op) ||
      (has_integer_kernel(op) && a.element == int16 && b.quantization.per_tensor() &&
       tests_equality && Numerics(op).rules().rescales_int16_equality))
    return compare_bytes(expression, op, test);
  const bool as_stored = op.dialect().ignores_scales ||
                         (a.quantization.per_tensor() && a.quantization == b.quantization);
  const auto read = [&](size_t i) {
    return as_stored ? expression.read(op.input(i)) : read_real(expression, op, i);
  };
  const Value first = read(0);
  return compare(test, first, read(1));
}

void lower_comparison(OperatorContext& op, Comparison test) {
  VectorExpression expression(op.builder());
  const Value result = comparison(expression, op, test);
  expression.write(op.output(), result);
  expression.build();
}

void check_logical(const OpView& op) {
  require_type("the input", op.input_type(0).element, {boolean});
  require_alike(op, op.input_count());
}

void combine_truth_values(OperatorContext& op, Opcode opcode) {
  const std::vector<BufferView> inputs = {op.input(0), op.input(1)};
  map(op.builder(), Instruction{.opcode = opcode}, op.output(), inputs);
}

void lower_equal(OperatorContext& op) { lower_comparison(op, Comparison::eq); }
void lower_not_equal(OperatorContext& op) { lower_comparison(op, Comparison::ne); }
void lower_less(OperatorContext& op) { lower_comparison(op, Comparison::lt); }
void lower_less_equal(OperatorContext& op) { lower_comparison(op, Comparison::le); }
void lower_greater(OperatorContext& op) { lower_comparison(op, Comparison::gt); }
void lower_greater_equal(OperatorContext& op) { lower_comparison(op, Comparison::ge); }

void lower_logical_and(OperatorContext& op) { combine_truth_values(op, Opcode::vmin); }
void lower_logical_or(OperatorContext& op) { combine_truth_values(op, Opcode::vmax); }

void lower_logical_not(OperatorContext& op) {
  const BufferView input = op.input(0);
  map(op.builder(), {{.opcode = Opcode::vconvert}, ConvertBlock{1, {{-1, 0}}}}, op.output(),
      {input});
}

}  // namespace

OpDef define_equal() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_equal,
          .grouping = Grouping::reads,
          .tflite = {"EQUAL", 5}};
}

OpDef define_not_equal() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_not_equal,
          .grouping = Grouping::reads,
          .tflite = {"NOT_EQUAL", 4}};
}

OpDef define_less() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_less,
          .grouping = Grouping::reads,
          .tflite = {"LESS", 3}};
}

OpDef define_less_equal() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_less_equal,
          .grouping = Grouping::reads,
          .tflite = {"LESS_EQUAL", 2}};
}

OpDef define_greater() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_greater,
          .grouping = Grouping::reads,
          .tflite = {"GREATER", 3}};
}

OpDef define_greater_equal() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_comparison,
          .infer = infer_broadcast,
          .lower = lower_greater_equal,
          .grouping = Grouping::reads,
          .tflite = {"GREATER_EQUAL", 3}};
}

OpDef define_logical_and() {
  return {.accepts = kInteger,
          .most_inputs = 2,
          .check = check_logical,
          .infer = infer_broadcast,
          .lower = lower_logical_and,
          .tflite = {"LOGICAL_AND", 1},
          .onnx = "And"};
}

OpDef define_logical_or() {
  return {.accepts = kInteger,
          .most_inputs = 2,
          .check = check_logical,
          .infer = infer_broadcast,
          .lower = lower_logical_or,
          .tflite = {"LOGICAL_OR", 1},
          .onnx = "Or"};
}

OpDef define_logical_not() {
  return {.accepts = kInteger,
          .check = check_logical,
          .infer = infer_same,
          .lower = lower_logical_not,
          .tflite = {"LOGICAL_NOT", 1},
          .onnx = "Not"};
}

}  // namespace tilesim
