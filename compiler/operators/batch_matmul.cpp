#include "compiler/lowering/axis_order.h"
#include "compiler/lowering/matrix_product.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"
#include "compiler/operators/support/weighted_sum.h"

namespace tilesim {
namespace {

/// The order of an operand's axes that puts the one that is summed over last.
Dims depth_last(const OperatorContext& op, size_t i) {
  const Dims& shape = op.input_type(i).shape;
  if (shape.size() < 2) {
    throw InputError("input {} has shape {}; accepted: 2 axes or more", i, bracketed(shape));
  }
  Dims order = plain_order(shape.size());
  if (op.attributes().transposed.at(i) == (i == 0))
    std::swap(order[shape.size() - 2], order.back());
  return order;
}

}  // namespace

/// The second operand takes the place of weights. The array reads those with any strides, so
/// neither keys nor values are ever copied for an attention head.
void lower_batch_matmul(OperatorContext& op) {
  const Dims a_order = depth_last(op, 0);
  const Dims b_order = depth_last(op, 1);
  const Dims a = in_order(op.input_type(0).shape, a_order);
  const Dims b = in_order(op.input_type(1).shape, b_order);
  if (a.back() != b.back()) {
    throw InputError(
        "the inputs have shapes {} and {}, and sum over {} and {}; accepted: one length",
        bracketed(op.input_type(0).shape), bracketed(op.input_type(1).shape), a.back(), b.back());
  }
  const int64_t columns = b[b.size() - 2];
  const Dims shape = broadcast_shape(a.part(0, a.size() - 2), b.part(0, b.size() - 2))
                         .followed_by({a[a.size() - 2], columns});
  require_shape("output", op.output_type(), shape);
  const WeightedSum sum(op, WeightedSum::Kind::matrix_product, b_order[b.size() - 2]);

  const Tile input = op.input_permuted(0, a_order);
  const Tile output = op.output_permuted(plain_order(shape.size()));
  if (output.elements() == 0) return;
  const Tile weights =
      op.constant(1) ? op.input_permuted(1, b_order) : op.input(1).permuted(b_order);
  multiply_matrices(op.emission(), output, input, weights, sum.summation(columns, a.back()));
  activate_floats(op, output, op.attributes().activation);
}

}  // namespace tilesim
