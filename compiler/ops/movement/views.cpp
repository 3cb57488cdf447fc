// Operators that give the same bytes other strides. Whichever operator needs the elements in
// another order pays for moving them.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"

namespace tilesim {

void lower_reshape(OperatorContext& op) {
  const Dims& input = op.input_type(0).shape;
  const Dims& output = op.output_type().shape;
  if (output.product() != input.product()) {
    throw InputError("the output has shape {}; accepted: {} elements, as in the input",
                     bracketed(output), input.product());
  }
  if (op.has_input(1)) {
    const std::vector<int64_t> sizes = op.shape_operand(1, "shape");
    const auto agrees = [](int64_t given, int64_t size) { return given == size || given == -1; };
    if (!std::ranges::equal(sizes, output, agrees)) {
      throw InputError("the new shape is {}; accepted: the output's, {}", bracketed(sizes),
                       bracketed(output));
    }
  }
  reshape_to_output(op, op.input(0));
}

/// The output's shape says which axes go.
void lower_squeeze(OperatorContext& op) {
  const Dims& input = op.input_type(0).shape;
  const Dims& output = op.output_type().shape;
  Dims kept;
  for (const int64_t size : input) {
    const bool stays = kept.size() < output.size() && output[kept.size()] == 1;
    if (size != 1 || stays) kept.push_back(size);
  }
  require_shape("output", op.output_type(), kept);
  reshape_to_output(op, op.input(0));
}

void lower_expand_dims(OperatorContext& op) {
  require_shape("output", op.output_type(),
                with_new_axis(op.input_type(0).shape, scalar_operand(op, 1, "axis"), 1));
  reshape_to_output(op, op.input(0));
}

void lower_transpose(OperatorContext& op) {
  const std::vector<int64_t> axes = op.shape_operand(1, "permutation");
  move_to_output(op, 0, op.input(0).permuted(checked_permutation(axes, op.input_type(0).shape)));
}

void lower_reverse(OperatorContext& op) {
  Tile view = op.input(0);
  const std::vector<int64_t> axes = op.shape_operand(1, "axes");
  if (ReducedShape(view.shape, axes).without.size() + axes.size() != view.rank()) {
    throw InputError("the axes are {}; accepted: each once at most", bracketed(axes));
  }
  for (const int64_t named : axes) {
    const size_t axis = checked_axis(named, view.shape);
    const Stretch backwards(view.shape[axis], -1, INT64_MIN, -1);
    view = view.slice(axis, backwards.first, backwards.count, backwards.step);
  }
  move_to_output(op, 0, view);
}

}  // namespace tilesim
