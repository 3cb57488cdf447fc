#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/weighted_sum.h"

namespace tilesim {

/// A filter with fewer channels than the input makes it a grouped convolution.
void lower_conv(OperatorContext& op) {
  require_weights(op, 4);
  require_rank("input", op.input_type(0), 4);
  const Dims& filter = op.input_type(1).shape;
  const int64_t channels = op.input_type(0).shape[3];
  if (channels == 0 || channels % filter[3] != 0 || filter[0] % (channels / filter[3]) != 0) {
    throw InputError(
        "the filter has shape {} for {} input channels; accepted: equal groups of both",
        bracketed(filter), channels);
  }
  const Window window = checked_window(op, {filter[1], filter[2]}, filter[0]);
  lower_weighted_sum(
      op, {.input = op.input(0), .output = op.output(), .weights = op.input(1), .window = window},
      /*channel_axis=*/0, /*float_product=*/op.input_type(0).element == DataType::uint8);
}

}  // namespace tilesim
