// A slice is a view: other strides over the same bytes. It is copied only to become an output of
// the model, or to be rescaled.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

void require_outputs(const OperatorContext& op, size_t count) {
  if (op.output_count() == count) return;
  throw InputError("it has {} outputs; accepted: {}", op.output_count(), count);
}

/// Makes each result the next part of input `source` along `axis`, which it may then drop.
void split(OperatorContext& op, size_t source, size_t axis, std::span<const int64_t> lengths,
           bool drops_axis = false) {
  const Tile whole = op.input(source);
  const Dims axes = plain_order(whole.rank());
  const Dims kept =
      drops_axis ? axes.part(0, axis).followed_by(axes.part(axis + 1, axes.size())) : axes;
  int64_t first = 0;
  for (size_t i = 0; i < lengths.size(); first += lengths[i++]) {
    const Tile part = whole.slice(axis, first, lengths[i]).permuted(kept);
    require_type(fmt::format("the output {}", i), op.output_type(i).element, {whole.type});
    require_shape(fmt::format("output {}", i), op.output_type(i), part.shape);
    op.view_as_output(source, part, i);
  }
}

}  // namespace

void lower_slice(OperatorContext& op) {
  Tile view = op.input(0);
  const std::vector<int64_t> begins = op.shape_operand(1, "begin");
  const Dims shape = sliced_shape(view.shape, begins, op.shape_operand(2, "size"));
  for (size_t axis = 0; axis < view.rank(); ++axis)
    view = view.slice(axis, begins[axis], shape[axis]);
  move_to_output(op, 0, view);
}

void lower_strided_slice(OperatorContext& op) {
  Tile view = op.input(0);
  const StridedSlice slice{view.shape, op.shape_operand(1, "begin"), op.shape_operand(2, "end"),
                           op.shape_operand(3, "strides"), op.attributes().masks};
  for (size_t axis = 0; const Stretch& part : slice.taken) {
    view = view.slice(axis++, part.first, part.count, part.step);
  }
  move_to_output(op, 0, view.reshaped(slice.result).value());
}

void lower_split(OperatorContext& op) {
  const Dims& shape = op.input_type(1).shape;
  const size_t axis = checked_axis(scalar_operand(op, 0, "axis"), shape);
  split(op, 1, axis, split_lengths(shape[axis], op.output_count()));
}

void lower_split_v(OperatorContext& op) {
  const Dims& shape = op.input_type(0).shape;
  const size_t axis = checked_axis(scalar_operand(op, 2, "axis"), shape);
  const std::vector<int64_t> lengths = split_lengths(shape[axis], op.shape_operand(1, "sizes"));
  require_outputs(op, lengths.size());
  split(op, 0, axis, lengths);
}

void lower_unpack(OperatorContext& op) {
  const Dims& shape = op.input_type(0).shape;
  const size_t axis = checked_axis(op.attributes().axis, shape);
  require_outputs(op, shape[axis]);
  split(op, 0, axis, std::vector<int64_t>(shape[axis], 1), /*drops_axis=*/true);
}

}  // namespace tilesim
