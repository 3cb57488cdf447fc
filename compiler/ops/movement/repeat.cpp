// A stride of 0 repeats elements, so broadcasting is a view.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"

namespace tilesim {
namespace {

/// Fills `output` with copies of `input`. Each axis on which they differ becomes two, the copy and
/// the position within it, for as long as a tile has room for axes.
void repeat(OperatorContext& op, Tile output, Tile input) {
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
    Tile part = output;
    for (size_t axis = 0; axis < part.rank(); ++axis) {
      const int64_t size = input.shape[axis];
      if (copies[axis] > 1) part = part.slice(axis, index[axis] * size, size);
    }
    move_part(op, part, input);
  });
}

}  // namespace

void lower_broadcast_to(OperatorContext& op) {
  require_output_shape(op, op.shape_operand(1, "shape"));
  const Dims& shape = op.output_type().shape;
  require_broadcast("input", op.input_type(0), shape);
  move_to_output(op, 0, op.input(0).broadcast(shape));
}

void lower_tile(OperatorContext& op) {
  const Tile input = op.input(0);
  const std::vector<int64_t> multiples = op.shape_operand(1, "multiples");
  const Dims shape = tiled_shape(input.shape, multiples);
  bool only_broadcasts = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    only_broadcasts = only_broadcasts && (input.shape[axis] == 1 || multiples[axis] == 1);
  }
  require_shape("output", op.output_type(), shape);
  if (only_broadcasts || shape.product() == 0) return move_to_output(op, 0, input.broadcast(shape));
  repeat(op, op.output(), input);
}

}  // namespace tilesim
