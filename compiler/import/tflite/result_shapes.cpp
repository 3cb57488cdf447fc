#include "compiler/import/tflite/result_shapes.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim::tflite {
namespace {

/// It must be given as an input.
Dims transposed_convolution_shape(const OpView& op) {
  const Dims shape = checked_shape(op.integers(3), op.input_type(0).element);
  const int64_t batch = op.input_shape(0, 4)[0];
  if (shape.size() == 4 && shape[0] == batch) return shape;
  throw InputError("the output shape is {}; accepted: 4 sizes, with the input's batch of {}",
                   bracketed(shape), batch);
}

/// No padding may be negative.
Dims padded_shape(const OpView& op) {
  Dims shape = op.input_shape(0);
  const std::vector<int64_t> pads = op.integers(1);
  const auto is_size = [](int64_t value) { return Bounds{0, kMaxTensorBytes}.contains(value); };
  if (pads.size() != 2 * shape.size() || !std::ranges::all_of(pads, is_size)) {
    throw InputError("the paddings are {}; accepted: 0 to {} at each end of each axis of {}",
                     bracketed(pads), kMaxTensorBytes, bracketed(shape));
  }
  for (size_t i = 0; i < pads.size(); ++i) shape[i / 2] += pads[i];
  return shape;
}

}  // namespace

Shapes result_shapes(const OpView& op, Numbers list) {
  const Node& node = op.node();
  switch (node.kind) {
    case OpKind::reshape:
      if (op.input_count() < 2) return {reshaped_shape(op.input_shape(0), list)};
      return {reshaped_shape(op.input_shape(0), op.integers(1))};
    case OpKind::squeeze: return {squeezed_shape(op.input_shape(0), list)};
    case OpKind::transpose_conv: return {transposed_convolution_shape(op)};
    case OpKind::pad:
    case OpKind::padv2:
    case OpKind::mirror_pad: return {padded_shape(op)};
    default: return definition_of(node.kind).infer(op);
  }
}

}  // namespace tilesim::tflite
