// Negation, rounding to whole numbers, and casts.

#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/wrapping.h"

namespace tilesim {
namespace {

Value floor_of(Value x) { return unary(Opcode::vround, x, Rounding::floor); }

Value negated(Value x) {
  if (is_float(x.type)) return x * -1.0F;
  return wrapping(Opcode::vsub, zero_like(x), x);
}

Value cast(Value x, DataType type) {
  if (type == DataType::boolean) return compare(Comparison::ne, x, zero_like(x));
  if (is_float(type)) return convert(x, type);
  if (is_packable(type)) {  // the top half of a byte wraps as the type does
    const Value whole = is_float(x.type) ? convert(x, DataType::int32, Rounding::even) : x;
    VectorExpression& expression = *x.expression;
    const Value high = whole.as(DataType::uint8) * expression.integer(16);
    const Value sixteenths = high.as(numpy_type(type));
    return convert(sixteenths / expression.integer(16), type);
  }
  if (is_float(x.type)) return convert(x, type, Rounding::trunc);
  return size_of(type) <= size_of(x.type) ? x.as(type) : convert(x, type);
}

void lower_neg(OperatorContext& op) {
  lower_function(op, [](auto x) { return -x; }, negated);
}

void lower_floor(OperatorContext& op) {
  lower_function(op, [](auto x) { return std::floor(x); }, floor_of);
}

void lower_ceil(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return std::ceil(x); },
      [](Value x) { return negated(floor_of(negated(x))); });
}

void lower_round(OperatorContext& op) {
  lower_function(
      op, [](auto x) { return x - std::remainder(x, 1); },
      [](Value x) { return unary(Opcode::vround, x, Rounding::even); });
}

/// It works on what is stored, whatever the scales say.
void lower_cast(OperatorContext& op) {
  const DataType type = op.output_type().element;
  const BufferView input = op.input(0);
  if (input.type == type) return op.view_as_output(0, input);
  VectorExpression expression(op.builder());
  const Value result = cast(expression.read(input), type);
  expression.write(op.output(), result);
  expression.build();
}

}  // namespace

OpDef define_neg() {
  return {.accepts = kEveryEncoding,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_neg,
          .grouping = Grouping::any,
          .tflite = {"NEG", 1},
          .onnx = "Neg"};
}

OpDef define_floor() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_floor,
          .grouping = Grouping::any,
          .tflite = {"FLOOR", 1},
          .onnx = "Floor"};
}

OpDef define_ceil() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_ceil,
          .grouping = Grouping::any,
          .tflite = {"CEIL", 1},
          .onnx = "Ceil"};
}

OpDef define_round() {
  return {.accepts = kReal,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_round,
          .grouping = Grouping::any,
          .tflite = {"ROUND", 1},
          .onnx = "Round"};
}

OpDef define_cast() {
  return {
      .accepts = kEveryEncoding, .infer = infer_same, .lower = lower_cast, .tflite = {"CAST", 10}};
}

}  // namespace tilesim
