#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/weighted_sum.h"

namespace tilesim {

/// A convolution with one tap, over as many pixels as the input has rows of the weights' depth.
void lower_fully_connected(OperatorContext& op) {
  require_filter(op, 2);
  const WeightedSum sum(op, WeightedSum::Kind::fully_connected, /*channel_axis=*/0);
  const int64_t units = op.input_type(1).shape[0];
  const int64_t depth = op.input_type(1).shape[1];
  const Dims kept = weighed_rows(op.input_type(0).shape, depth, op.attributes().keep_dims);
  const int64_t rows = kept.product();
  require_shape("output", op.output_type(), kept.followed_by({units}));
  sum.lower({.input = op.input(0, {1, 1, rows, depth}),
             .output = op.output({1, 1, rows, units}),
             .weights = op.input(1, {units, 1, 1, depth}),
             .window = {{{1, 1, 1}, {rows, rows, 1}}}});
}

}  // namespace tilesim
