// Choosing between two inputs by a truth value.

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"

namespace tilesim {
namespace {

/// In SELECT, a condition with one axis goes along the first axis of the data.
Dims mask_shape_of(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  const size_t rank = op.input_shape(1).size();
  if (op.node().kind != OpKind::select || shape.size() != 1 || rank <= 1) return shape;
  return shape.followed_by(Dims::filled(rank - 1, 1));
}

void check_select(const OpView& op) {
  require_type("the condition", op.input_type(0).element, {DataType::boolean});
  if (const Dims mask = mask_shape_of(op); mask != op.input_shape(0)) {
    require_shape("output", op.output_type(), broadcast_shape(mask, op.output_type().shape));
  }
  for (const size_t i : {1, 2}) {
    if (op.dialect().ignores_scales ||
        holds_reals(op.input_type(i)) == holds_reals(op.output_type()))
      continue;
    throw InputError(
        "only one of the input {} and the output is a plain integer; accepted: both or neither", i);
  }
}

/// TFLite's converter mixes scalars with tensors of one element, and there the stored shape stands.
Shapes infer_select(const OpView& op) {
  const Dims values = broadcast_shape(op.input_shape(1), op.input_shape(2));
  const bool picks_rows = mask_shape_of(op) != op.input_shape(0);
  const Dims shape = picks_rows ? values : broadcast_shape(op.input_shape(0), values);
  const Dims& stored = op.output_type().shape;
  return {shape.product() == 1 && stored.product() == 1 ? stored : shape};
}

void lower_select(OperatorContext& op) {
  bool as_stored = op.output_type().quantization.scales.size() <= 1 || op.dialect().ignores_scales;
  for (const size_t i : {1, 2}) as_stored = keeps_codes(op, op.input_type(i)) && as_stored;

  VectorExpression expression(op.builder());
  const auto read = [&](size_t i) {
    return as_stored ? expression.read(op.input(i)) : read_real(expression, op, i);
  };
  const Value mask = expression.read(op.input(0).reshaped(mask_shape_of(op)).value());
  const Value chosen = read(1);
  const Value result = select(mask, chosen, read(2));
  if (!as_stored) return write_real(op, result);
  expression.write(op.output(), result);
  expression.build();
}

}  // namespace

OpDef define_select() {
  return {.accepts = kInteger,
          .most_inputs = 3,
          .check = check_select,
          .infer = infer_select,
          .lower = lower_select,
          .tflite = {"SELECT", 4}};
}

OpDef define_select_v2() {
  return {.accepts = kInteger,
          .most_inputs = 3,
          .check = check_select,
          .infer = infer_select,
          .lower = lower_select,
          .grouping = Grouping::any,
          .tflite = {"SELECT_V2", 2}};
}

}  // namespace tilesim
