#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/image.h"
#include "compiler/ops/support/weighted_sum.h"

namespace tilesim {

/// A filter with fewer channels than the input makes it a grouped convolution, and one with a
/// single channel a depthwise one.
void lower_conv(OperatorContext& op) {
  const int64_t channels = image_shape(op, "input", op.input_type(0))[3];
  const size_t rank = op.input_type(0).shape.size();
  require_filter(op, rank);
  const Dims filter = image_shape(op, "filter", op.input_type(1));
  if (channels == 0 || channels % filter[3] != 0 || filter[0] % (channels / filter[3]) != 0) {
    throw InputError(
        "the filter has shape {} for {} input channels; accepted: equal groups of both",
        bracketed(op.input_type(1).shape), channels);
  }
  const WeightedSum sum(op, WeightedSum::Kind::convolution, /*channel_axis=*/0);
  const Window window = checked_window(op, {filter[1], filter[2]}, filter[0]);
  Convolution convolution{.input = input_image(op), .output = output_image(op), .window = window};

  convolution.depthwise = filter[3] == 1 && channels > 1;
  if (!convolution.depthwise) {
    convolution.weights = input_image(op, 1);
  } else {
    const Dims order = !op.attributes().channels_first ? Dims{3, 1, 2, 0}
                       : rank == 4                     ? Dims{1, 2, 3, 0}
                                                       : Dims{1, 2, 0};
    convolution.weights =
        op.input_permuted(1, order).reshaped({filter[1], filter[2], filter[0]}).value();
  }
  sum.lower(convolution);
}

}  // namespace tilesim
