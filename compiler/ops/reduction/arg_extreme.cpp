// The position of a maximum or a minimum, in two reductions. The first finds the extreme, and the
// second the least or the greatest of the positions that hold it.

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"

namespace tilesim {
namespace {

using enum DataType;

/// Codes are in the order of their real numbers, unless the scale changes along the axis.
Value read_comparable(VectorExpression& expression, OperatorContext& op, size_t axis) {
  const Quantization& quantization = op.input_type(0).quantization;
  const bool varies = quantization.scales.size() > 1 && std::cmp_equal(quantization.axis, axis);
  return varies ? read_real(expression, op, 0) : expression.read(op.input(0));
}

Value is_number(Value value) { return compare(Comparison::eq, value, value); }

/// The vector unit's NaN propagates, so any other rule must take it out first.
BufferView find_extremes(OperatorContext& op, size_t axis, ReduceKind kind,
                         const BufferView& result) {
  VectorExpression expression(op.builder());
  Value x = read_comparable(expression, op, axis);
  if (is_float(x.type) && op.dialect().nan == NanRule::never_displaces) {
    const Value valid = is_number(x);
    const Activation all;
    x = select(valid, x, expression.real(kind == ReduceKind::max ? all.min : all.max));
  }
  const BufferView extremes = temporary_like(op, op.input(0), x.type, result.shape);
  const int64_t bits = x.type == int64 ? 64 : 32;
  expression.build_reduction(Instruction{.opcode = Opcode::vreduce, .kind = kind, .acc_bits = bits},
                             extremes, x);
  return extremes;
}

void find_positions(OperatorContext& op, size_t axis, const BufferView& extremes,
                    const BufferView& result) {
  const bool wants_last = op.attributes<ArgExtremeAttributes>().last_index;
  VectorExpression expression(op.builder());
  const Value x = read_comparable(expression, op, axis);
  const Value position = expression.read(positions_along(op, axis));
  // Some position holds the extreme, so the others may all name the one that is wanted least.
  const Value least_wanted =
      expression.integer(wants_last ? 0 : op.input_type(0).shape[axis] - 1, position.type);
  const Value holds = compare(Comparison::eq, x, expression.read(extremes));
  Value candidate = select(holds, position, least_wanted);
  if (is_float(x.type) &&
      op.dialect().nan ==
          NanRule::never_displaces) {  // nor does a number displace a NaN that comes first
    const Value valid = is_number(expression.read(op.input(0).slice(axis, 0, 1)));
    candidate = select(valid, candidate, expression.integer(0, position.type));
  } else if (is_float(x.type)) {
    candidate = select(is_number(x), candidate, position);
  }
  const ReduceKind kind = wants_last ? ReduceKind::max : ReduceKind::min;
  expression.build_reduction(Instruction{.opcode = Opcode::vreduce, .kind = kind}, result,
                             candidate);
}

ReducedShape reduced_shape(const OpView& op) { return {op.input_shape(0), Dims{op.integer(1)}}; }

void check_arg_extreme(const OpView& op) {
  const Dims& input = op.input_shape(0);
  const size_t axis = checked_axis(op.integer(1), input);
  require_type("the output", op.output_type().element, {int32, int64});
  if (input[axis] > 0) return;
  throw InputError("axis {} of {} is empty; accepted: 1 or more elements", axis, bracketed(input));
}

Shapes infer_arg_extreme(const OpView& op) {
  return {reduced_shape(op).result(op.attributes<ArgExtremeAttributes>().keep_dims)};
}

void lower_arg_extreme(OperatorContext& op, ReduceKind kind) {
  const size_t axis = checked_axis(op.integer(1), op.input_shape(0));
  const ReducedShape shape = reduced_shape(op);
  const BufferView result = op.output().reshaped(shape.with_ones).value();
  if (shape.count == 1 || result.elements() == 0) return fill(op.builder(), result, 0);
  find_positions(op, axis, find_extremes(op, axis, kind, result), result);
}

void lower_arg_max(OperatorContext& op) { lower_arg_extreme(op, ReduceKind::max); }
void lower_arg_min(OperatorContext& op) { lower_arg_extreme(op, ReduceKind::min); }

}  // namespace

OpDef define_arg_max() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ArgExtremeAttributes(),
          .check = check_arg_extreme,
          .infer = infer_arg_extreme,
          .lower = lower_arg_max,
          .grouping = Grouping::reads,
          .tflite = {"ARG_MAX", 3}};
}

OpDef define_arg_min() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .attributes = ArgExtremeAttributes(),
          .check = check_arg_extreme,
          .infer = infer_arg_extreme,
          .lower = lower_arg_min,
          .grouping = Grouping::reads,
          .tflite = {"ARG_MIN", 3}};
}

}  // namespace tilesim
