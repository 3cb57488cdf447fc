// A slice is a view: other strides over the same bytes. It is copied only to become an output of
// the model, or to be rescaled.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

Shapes infer_slice(const OpView& op) {
  return {sliced_shape(op.input_shape(0), op.integers(1), op.integers(2))};
}

void lower_slice(OperatorContext& op) {
  BufferView view = op.input(0);
  const std::vector<int64_t> begins = op.integers(1);
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    view = view.slice(axis, begins[axis], op.output_type().shape[axis]);
  }
  move_to_output(op, 0, view);
}

StridedSlice strided_slice_of(const OpView& op) {
  return {op.input_shape(0), op.integers(1), op.integers(2), op.integers(3),
          op.attributes<SliceMasks>()};
}

Shapes infer_strided_slice(const OpView& op) { return {strided_slice_of(op).result}; }

void lower_strided_slice(OperatorContext& op) {
  BufferView view = op.input(0);
  const StridedSlice slice = strided_slice_of(op);
  for (size_t axis = 0; const Stretch& part : slice.taken) {
    view = view.slice(axis++, part.first, part.count, part.step);
  }
  move_to_output(op, 0, view.reshaped(slice.result).value());
}

Shapes parts_of(const Dims& whole, size_t axis, Numbers lengths) {
  Shapes parts(lengths.size(), whole);
  for (size_t i = 0; i < parts.size(); ++i) parts[i][axis] = lengths[i];
  return parts;
}

/// The axis comes first, and then the data.
Shapes infer_split(const OpView& op) {
  const Dims& whole = op.input_shape(1);
  const size_t axis = checked_axis(op.integer(0), whole);
  return parts_of(whole, axis, split_lengths(whole[axis], op.output_count()));
}

Shapes infer_split_v(const OpView& op) {
  const Dims& whole = op.input_shape(0);
  const size_t axis = checked_axis(op.integer(2), whole);
  return parts_of(whole, axis, split_lengths(whole[axis], op.integers(1)));
}

Shapes infer_unpack(const OpView& op) {
  const ReducedShape each(op.input_shape(0), Dims{op.attributes<AxisAttributes>().axis});
  if (std::cmp_equal(op.output_count(), each.count)) return Shapes(each.count, each.without);
  throw InputError("it has {} outputs; accepted: {}", op.output_count(), each.count);
}

void check_parts(const OpView& op) {
  const DataType element = op.input_type(op.node().kind == OpKind::split ? 1 : 0).element;
  for (size_t i = 0; i < op.output_count(); ++i) {
    require_type(fmt::format("the output {}", i), op.output_type(i).element, {element});
  }
}

/// Makes each result the next part of input `source` along an axis, which it may then drop.
void split(OperatorContext& op, size_t source, int64_t named_axis, bool drops_axis = false) {
  const BufferView whole = op.input(source);
  const size_t axis = checked_axis(named_axis, whole.shape);
  const Dims axes = plain_order(whole.rank());
  const Dims kept =
      drops_axis ? axes.part(0, axis).followed_by(axes.part(axis + 1, axes.size())) : axes;
  int64_t first = 0;
  for (size_t i = 0; i < op.output_count(); ++i) {
    const int64_t length = drops_axis ? 1 : op.output_type(i).shape[axis];
    op.view_as_output(source, whole.slice(axis, first, length).permuted(kept), i);
    first += length;
  }
}

void lower_split(OperatorContext& op) { split(op, 1, op.integer(0)); }
void lower_split_v(OperatorContext& op) { split(op, 0, op.integer(2)); }

void lower_unpack(OperatorContext& op) {
  split(op, 0, op.attributes<AxisAttributes>().axis, /*drops_axis=*/true);
}

}  // namespace

OpDef define_slice() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b110,
          .infer = infer_slice,
          .lower = lower_slice,
          .mixing = Mixing::slices,
          .tflite = {"SLICE", 8}};
}

OpDef define_strided_slice() {
  return {.accepts = kUniform,
          .most_inputs = 4,
          .shape_inputs = 0b1110,
          .attributes = SliceMasks(),
          .infer = infer_strided_slice,
          .lower = lower_strided_slice,
          .grouping = Grouping::moves,
          .mixing = Mixing::slices,
          .tflite = {"STRIDED_SLICE", 8, "Ends that are offsets"}};
}

OpDef define_split() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b1,
          .most_outputs = kAnyNumber,
          .check = check_parts,
          .infer = infer_split,
          .lower = lower_split,
          .tflite = {"SPLIT", 5}};
}

OpDef define_split_v() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b110,
          .most_outputs = kAnyNumber,
          .check = check_parts,
          .infer = infer_split_v,
          .lower = lower_split_v,
          .tflite = {"SPLIT_V", 3}};
}

OpDef define_unpack() {
  return {.accepts = kUniform,
          .most_outputs = kAnyNumber,
          .attributes = AxisAttributes(),
          .check = check_parts,
          .infer = infer_unpack,
          .lower = lower_unpack,
          .tflite = {"UNPACK", 6}};
}

}  // namespace tilesim
