#include "compiler/ops/support/image.h"

#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

Dims with_rows(const Dims& dims, int64_t rows) {
  return dims.size() == 4 ? dims : Dims{dims[0], rows, dims[1], dims[2]};
}

BufferView with_rows(BufferView view) {
  view.shape = with_rows(view.shape, 1);
  view.strides = with_rows(view.strides, view.strides[0]);
  return view;
}

}  // namespace

Dims channels_last_order(size_t rank) {
  return Dims{0}.followed_by(plain_order(rank).part(2, rank)).followed_by({1});
}

Dims image_order(const OpView& op, size_t rank) {
  return has_channels_first(op.node().attributes) ? channels_last_order(rank) : plain_order(rank);
}

Dims input_image_shape(const OpView& op, size_t i) {
  const bool one_axis = has_channels_first(op.node().attributes) && op.input_shape(i).size() == 3;
  return as_image(op, op.input_shape(i, one_axis ? 3 : 4));
}

Dims as_image(const OpView& op, const Dims& shape) {
  return with_rows(in_order(shape, image_order(op, shape.size())), 1);
}

BufferView input_image(OperatorContext& op, size_t i) {
  return with_rows(op.input_permuted(i, image_order(op, op.input_type(i).shape.size())));
}

BufferView output_image(OperatorContext& op) {
  return with_rows(op.output_permuted(image_order(op, op.output_type().shape.size())));
}

BufferView as_image(const OpView& op, const BufferView& view) {
  return with_rows(view.permuted(image_order(op, view.rank())));
}

Dims from_image(const OpView& op, const Dims& image) {
  const size_t rank = op.input_shape(0).size();
  return in_order(rank == 4 ? image : Dims{image[0], image[2], image[3]},
                  inverse_order(image_order(op, rank)));
}

Window window_of(const OpView& op, Pair taps) {
  const Dims image = input_image_shape(op);
  const Sliding& sliding = sliding_of(op.node().attributes);
  return {slide_of(image[1], taps[0], sliding, 0), slide_of(image[2], taps[1], sliding, 1)};
}

Dims slid_shape(const OpView& op, Pair taps, int64_t channels) {
  const auto [rows, columns] = window_of(op, taps);
  if (op.input_shape(0).size() == 3 && rows.output != 1) {
    throw InputError("the window makes {} rows of an input with one axis; accepted: 1",
                     rows.output);
  }
  return from_image(op, {op.input_shape(0)[0], rows.output, columns.output, channels});
}

}  // namespace tilesim
