// A stride of 0 repeats elements, so broadcasting is a view.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"

namespace tilesim {
namespace {

/// Fills `output` with copies of `input`. Each axis on which they differ becomes two, the copy and
/// the position within it, for as long as a view has room for axes.
void repeat(OperatorContext& op, BufferView output, BufferView input) {
  Dims copies = Dims::filled(Dims::kCapacity, 1);
  for (size_t axis = input.rank(); axis-- > 0;) {
    const int64_t size = input.shape[axis];
    const int64_t count = output.shape[axis] / size;
    if (size == 1 || count == 1) continue;
    if (input.rank() == Dims::kCapacity) {
      copies[axis] = count;
    } else {
      output = as_two_axes(output, axis, 0, {count, size}, {size, 1});
      input = as_two_axes(input, axis, 0, {count, size}, {0, 1});
    }
  }
  for_each_index(copies, [&](const Dims& index) {
    BufferView part = output;
    for (size_t axis = 0; axis < part.rank(); ++axis) {
      const int64_t size = input.shape[axis];
      if (copies[axis] > 1) part = part.slice(axis, index[axis] * size, size);
    }
    move_part(op, part, input);
  });
}

Shapes infer_broadcast_to(const OpView& op) {
  const Dims shape = checked_shape(op.integers(1), op.input_type(0).element);
  if (broadcast_shape(op.input_shape(0), shape) == shape) return {shape};
  throw InputError("the input has shape {}; accepted: one that broadcasts to {}",
                   bracketed(op.input_shape(0)), bracketed(shape));
}

void lower_broadcast_to(OperatorContext& op) {
  move_to_output(op, 0, op.input(0).broadcast(op.output_type().shape));
}

Shapes infer_tile(const OpView& op) { return {tiled_shape(op.input_shape(0), op.integers(1))}; }

void lower_tile(OperatorContext& op) {
  const BufferView input = op.input(0);
  const std::vector<int64_t> multiples = op.integers(1);
  const Dims& shape = op.output_type().shape;
  bool only_broadcasts = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    only_broadcasts = only_broadcasts && (input.shape[axis] == 1 || multiples[axis] == 1);
  }
  if (only_broadcasts || shape.product() == 0) return move_to_output(op, 0, input.broadcast(shape));
  repeat(op, op.output(), input);
}

}  // namespace

OpDef define_broadcast_to() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .infer = infer_broadcast_to,
          .lower = lower_broadcast_to,
          .grouping = Grouping::moves,
          .tflite = {"BROADCAST_TO", 5}};
}

OpDef define_tile() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .infer = infer_tile,
          .lower = lower_tile,
          .grouping = Grouping::moves,
          .tflite = {"TILE", 3}};
}

}  // namespace tilesim
