// Operators that give the same bytes other strides. Whichever operator needs the elements in
// another order pays for moving them.

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

/// The type of its result gives the new shape, and any second input must agree.
Shapes infer_reshape(const OpView& op) {
  const Dims& input = op.input_type(0).shape;
  const Dims& output = op.output_type().shape;
  if (output.product() != input.product()) {
    throw InputError("the output has shape {}; accepted: {} elements, as in the input",
                     bracketed(output), input.product());
  }
  if (op.has_input(1)) {
    const std::vector<int64_t> sizes = op.integers(1);
    const auto agrees = [](int64_t given, int64_t size) { return given == size || given == -1; };
    if (!std::ranges::equal(sizes, output, agrees)) {
      throw InputError("the new shape is {}; accepted: the output's, {}", bracketed(sizes),
                       bracketed(output));
    }
  }
  return {output};
}

/// The output's shape says which axes go.
Shapes infer_squeeze(const OpView& op) {
  const Dims& input = op.input_type(0).shape;
  const Dims& output = op.output_type().shape;
  Dims kept;
  for (const int64_t size : input) {
    const bool stays = kept.size() < output.size() && output[kept.size()] == 1;
    if (size != 1 || stays) kept.push_back(size);
  }
  return {kept};
}

Shapes infer_expand_dims(const OpView& op) {
  return {with_new_axis(op.input_shape(0), op.integer(1), 1)};
}

void lower_reshape(OperatorContext& op) { reshape_to_output(op, op.input(0)); }

Dims permutation_of(const OpView& op) {
  return checked_permutation(op.integers(1), op.input_shape(0));
}

Shapes infer_transpose(const OpView& op) {
  return {in_order(op.input_shape(0), permutation_of(op))};
}

void lower_transpose(OperatorContext& op) {
  move_to_output(op, 0, op.input(0).permuted(permutation_of(op)));
}

void check_reverse(const OpView& op) {
  const Dims& shape = op.input_shape(0);
  const std::vector<int64_t> axes = op.integers(1);
  if (ReducedShape(shape, axes).without.size() + axes.size() == shape.size()) return;
  throw InputError("the axes are {}; accepted: each once at most", bracketed(axes));
}

void lower_reverse(OperatorContext& op) {
  BufferView view = op.input(0);
  for (const int64_t named : op.integers(1)) {
    const size_t axis = checked_axis(named, view.shape);
    const Stretch backwards(view.shape[axis], -1, INT64_MIN, -1);
    view = view.slice(axis, backwards.first, backwards.count, backwards.step);
  }
  move_to_output(op, 0, view);
}

}  // namespace

OpDef define_expand_dims() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .infer = infer_expand_dims,
          .lower = lower_reshape,
          .mixing = Mixing::reshapes,
          .tflite = {"EXPAND_DIMS", 1}};
}

OpDef define_reshape() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .infer = infer_reshape,
          .lower = lower_reshape,
          .grouping = Grouping::moves,
          .mixing = Mixing::reshapes,
          .tflite = {"RESHAPE", 1}};
}

OpDef define_squeeze() {
  return {.accepts = kUniform,
          .infer = infer_squeeze,
          .lower = lower_reshape,
          .mixing = Mixing::reshapes,
          .tflite = {"SQUEEZE", 2}};
}

OpDef define_transpose() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .infer = infer_transpose,
          .lower = lower_transpose,
          .grouping = Grouping::moves,
          .tflite = {"TRANSPOSE", 9}};
}

OpDef define_reverse_v2() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .shape_inputs = 0b10,
          .check = check_reverse,
          .infer = infer_same,
          .lower = lower_reverse,
          .mixing = Mixing::reverses,
          .tflite = {"REVERSE_V2", 4}};
}

}  // namespace tilesim
