#include "compiler/ops/product/weighted_sum.h"
#include "compiler/ops/support/constraints.h"

namespace tilesim {
namespace {

void check_fully_connected(const OpView& op) {
  require_filter(op, 2);
  check_weighted_sum(op, /*channel_axis=*/0);
}

Shapes infer_fully_connected(const OpView& op) {
  const Dims& weights = op.input_shape(1, 2);
  const bool keep_dims = op.attributes<FullyConnectedAttributes>().keep_dims;
  return {weighed_rows(op.input_shape(0), weights[1], keep_dims).followed_by({weights[0]})};
}

/// A convolution with one tap, over as many pixels as the input has rows of the weights' depth.
void lower_fully_connected(OperatorContext& op) {
  const WeightedSum sum(op, WeightedSum::Kind::fully_connected, /*channel_axis=*/0);
  const int64_t units = op.input_type(1).shape[0];
  const int64_t depth = op.input_type(1).shape[1];
  const int64_t rows = op.input_shape(0).product() / depth;
  sum.lower({.input = op.input(0, {1, 1, rows, depth}),
             .output = op.output({1, 1, rows, units}),
             .weights = op.input(1, {units, 1, 1, depth}),
             .window = {{{1, 1, 1}, {rows, rows, 1}}}});
}

}  // namespace

OpDef define_fully_connected() {
  return {.accepts = kQuantized | kPlain,
          .most_inputs = 3,
          .attributes = FullyConnectedAttributes(),
          .check = check_fully_connected,
          .infer = infer_fully_connected,
          .lower = lower_fully_connected,
          .grouping = Grouping::product,
          .mixing = Mixing::weighs_rows,
          .tflite = {"FULLY_CONNECTED", 17, "Shuffled weights"}};
}

}  // namespace tilesim
