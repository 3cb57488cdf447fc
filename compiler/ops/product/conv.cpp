#include "compiler/ops/product/weighted_sum.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/image.h"

namespace tilesim {
namespace {

/// A filter with fewer channels than the input makes it a grouped convolution, and one with a
/// single channel a depthwise one.
void check_conv(const OpView& op) {
  const int64_t channels = input_image_shape(op)[3];
  require_filter(op, op.input_shape(0).size());
  const Dims filter = input_image_shape(op, 1);
  if (channels == 0 || channels % filter[3] != 0 || filter[0] % (channels / filter[3]) != 0) {
    throw InputError(
        "the filter has shape {} for {} input channels; accepted: equal groups of both",
        bracketed(op.input_type(1).shape), channels);
  }
  check_weighted_sum(op, /*channel_axis=*/0);
}

Shapes infer_conv(const OpView& op) {
  const Dims filter = input_image_shape(op, 1);
  return {slid_shape(op, {filter[1], filter[2]}, filter[0])};
}

void lower_conv(OperatorContext& op) {
  const int64_t channels = input_image_shape(op)[3];
  const size_t rank = op.input_shape(0).size();
  const Dims filter = input_image_shape(op, 1);
  const WeightedSum sum(op, WeightedSum::Kind::convolution, /*channel_axis=*/0);
  const Window window = window_of(op, {filter[1], filter[2]});
  Convolution convolution{.input = input_image(op), .output = output_image(op), .window = window};

  convolution.depthwise = filter[3] == 1 && channels > 1;
  if (!convolution.depthwise) {
    convolution.weights = input_image(op, 1);
  } else {
    const Dims order = !has_channels_first(op.node().attributes) ? Dims{3, 1, 2, 0}
                       : rank == 4                               ? Dims{1, 2, 3, 0}
                                                                 : Dims{1, 2, 0};
    convolution.weights =
        op.input_permuted(1, order).reshaped({filter[1], filter[2], filter[0]}).value();
  }
  sum.lower(convolution);
}

}  // namespace

OpDef define_conv_2d() {
  return {.accepts = kQuantized | kPlain,
          .most_inputs = 3,
          .attributes = ConvAttributes(),
          .check = check_conv,
          .infer = infer_conv,
          .lower = lower_conv,
          .grouping = Grouping::product,
          .mixing = Mixing::image,
          .tflite = {"CONV_2D", 8}};
}

}  // namespace tilesim
