#include "compiler/ops/product/weighted_sum.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/image.h"

namespace tilesim {
namespace {

void check_depthwise_conv(const OpView& op) {
  require_rank("input", op.input_type(0), 4);
  require_filter(op, 4);
  const Dims& filter = op.input_type(1).shape;
  const int64_t channels = op.input_type(0).shape[3];
  if (filter[0] != 1 || channels == 0 || filter[3] % channels != 0) {
    throw InputError("the filter has shape {}; accepted: [1, rows, columns, a multiple of {}]",
                     bracketed(filter), channels);
  }
  check_weighted_sum(op, /*channel_axis=*/3);
}

Shapes infer_depthwise_conv(const OpView& op) {
  const Dims& filter = op.input_shape(1, 4);
  return {slid_shape(op, {filter[1], filter[2]}, filter[3])};
}

void lower_depthwise_conv(OperatorContext& op) {
  const Dims& filter = op.input_shape(1);
  const WeightedSum sum(op, WeightedSum::Kind::convolution, /*channel_axis=*/3);
  const Window window = window_of(op, {filter[1], filter[2]});
  sum.lower({.input = input_image(op),
             .output = output_image(op),
             .weights = op.input(1, filter.part(1, 4)),
             .depthwise = true,
             .window = window});
}

}  // namespace

OpDef define_depthwise_conv_2d() {
  return {.accepts = kQuantized | kPlain,
          .most_inputs = 3,
          .attributes = ConvAttributes(),
          .check = check_depthwise_conv,
          .infer = infer_depthwise_conv,
          .lower = lower_depthwise_conv,
          .grouping = Grouping::product,
          .mixing = Mixing::image,
          .tflite = {"DEPTHWISE_CONV_2D", 7}};
}

}  // namespace tilesim
