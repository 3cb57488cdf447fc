#include "compiler/ops/support/image.h"

#include "compiler/ops/support/constraints.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

Dims order_for(const OperatorContext& op, size_t rank) {
  return op.attributes().channels_first ? channels_last_order(rank) : plain_order(rank);
}

Dims with_rows(const Dims& dims, int64_t rows) {
  return dims.size() == 4 ? dims : Dims{dims[0], rows, dims[1], dims[2]};
}

Tile with_rows(Tile tile) {
  tile.shape = with_rows(tile.shape, 1);
  tile.strides = with_rows(tile.strides, tile.strides[0]);
  return tile;
}

}  // namespace

Dims channels_last_order(size_t rank) {
  return Dims{0}.followed_by(plain_order(rank).part(2, rank)).followed_by({1});
}

Dims image_shape(const OperatorContext& op, std::string_view role, const TensorType& type) {
  if (!op.attributes().channels_first || type.shape.size() != 3) require_rank(role, type, 4);
  return with_rows(in_order(type.shape, order_for(op, type.shape.size())), 1);
}

Tile input_image(OperatorContext& op, size_t i) {
  return with_rows(op.input_permuted(i, order_for(op, op.input_type(i).shape.size())));
}

Tile output_image(OperatorContext& op) {
  return with_rows(op.output_permuted(order_for(op, op.output_type().shape.size())));
}

Tile as_image(const OperatorContext& op, const Tile& tile) {
  return with_rows(tile.permuted(order_for(op, tile.rank())));
}

Window checked_window(const OperatorContext& op, Pair taps, int64_t channels) {
  const Dims image = image_shape(op, "input", op.input_type(0));
  const Window window = {slide_of(image[1], taps[0], op.attributes(), 0),
                         slide_of(image[2], taps[1], op.attributes(), 1)};
  for (const Slide& slide : window) {
    if (op.is_tflite() || slide.output > 0 || slide.input == 0) continue;
    throw InputError(
        "a window of {} taps does not fit the input, {}; accepted: one position or more",
        slide.taps, bracketed(op.input_type(0).shape));
  }
  const size_t rank = op.input_type(0).shape.size();
  if (rank == 3 && window[0].output != 1) {
    throw InputError("the window makes {} rows of an input with one axis; accepted: 1",
                     window[0].output);
  }
  const Dims result = rank == 4 ? Dims{image[0], window[0].output, window[1].output, channels}
                                : Dims{image[0], window[1].output, channels};
  require_shape("output", op.output_type(), in_order(result, inverse_order(order_for(op, rank))));
  return window;
}

Pooling checked_pooling(OperatorContext& op) {
  using enum DataType;
  require_alike(op);
  const TensorType& input = op.input_type(0);
  if (is_float(input.element)) {
    require_type("the output", op.output_type().element, kFloatTypes);
  } else if (holds_reals(input)) {
    require_quantized("output", op.output_type(), {int8, uint8, int16, int32});
  }
  const Dims image = image_shape(op, "input", input);
  const Window window = checked_window(op, op.attributes().window, image[3]);
  if (input.bytes() == 0 && op.output_type().bytes() > 0) {
    throw InputError("the input has shape {}; accepted: some rows and columns",
                     bracketed(input.shape));
  }
  return {input_image(op), output_image(op), window};
}

}  // namespace tilesim
