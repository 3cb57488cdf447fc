#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/image.h"
#include "compiler/ops/support/weighted_sum.h"

namespace tilesim {

void lower_depthwise_conv(OperatorContext& op) {
  require_rank("input", op.input_type(0), 4);
  require_filter(op, 4);
  const Dims& filter = op.input_type(1).shape;
  const int64_t channels = op.input_type(0).shape[3];
  if (filter[0] != 1 || channels == 0 || filter[3] % channels != 0) {
    throw InputError("the filter has shape {}; accepted: [1, rows, columns, a multiple of {}]",
                     bracketed(filter), channels);
  }
  const WeightedSum sum(op, WeightedSum::Kind::convolution, /*channel_axis=*/3);
  const Window window = checked_window(op, {filter[1], filter[2]}, filter[3]);
  sum.lower({.input = input_image(op),
             .output = output_image(op),
             .weights = op.input(1, filter.part(1, 4)),
             .depthwise = true,
             .window = window});
}

}  // namespace tilesim
