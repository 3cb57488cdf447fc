#include "compiler/kernel/matrix_product.h"
#include "compiler/ops/product/weighted_sum.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

/// The order of an operand's axes that puts the one that is summed over last.
Dims depth_last(const OpView& op, size_t i) {
  const Dims& shape = op.input_type(i).shape;
  Dims order = plain_order(shape.size());
  if (op.attributes<MatMulAttributes>().transposed.at(i) == (i == 0))
    std::swap(order[shape.size() - 2], order.back());
  return order;
}

Shapes infer_batch_matmul(const OpView& op) {
  return {product_shape(op.input_shape(0), op.input_shape(1), op.attributes<MatMulAttributes>())};
}

void check_batch_matmul(const OpView& op) {
  infer_batch_matmul(op);  // so that both operands have two axes
  const Dims order = depth_last(op, 1);
  check_weighted_sum(op, order[order.size() - 2]);
}

/// The second operand takes the place of weights. The array reads those with any strides, so
/// neither keys nor values are ever copied for an attention head.
void lower_batch_matmul(OperatorContext& op) {
  const Dims& shape = op.output_type().shape;
  const Dims a_order = depth_last(op, 0);
  const Dims b_order = depth_last(op, 1);
  const Dims a = in_order(op.input_type(0).shape, a_order);
  const Dims b = in_order(op.input_type(1).shape, b_order);
  const int64_t columns = b[b.size() - 2];
  const WeightedSum sum(op, WeightedSum::Kind::matrix_product, b_order[b.size() - 2]);

  const BufferView input = op.input_permuted(0, a_order);
  const BufferView output = op.output_permuted(plain_order(shape.size()));
  if (output.elements() == 0) return;
  const BufferView weights =
      op.constant(1) ? op.input_permuted(1, b_order) : op.input(1).permuted(b_order);
  multiply_matrices(op.builder(), output, input, weights, sum.summation(columns, a.back()));
  activate_floats(op, output, op.activation());
}

}  // namespace

OpDef define_batch_matmul() {
  return {.accepts = kQuantized | kPlain,
          .most_inputs = 3,
          .attributes = MatMulAttributes(),
          .check = check_batch_matmul,
          .infer = infer_batch_matmul,
          .lower = lower_batch_matmul,
          .grouping = Grouping::product,
          .tflite = {"BATCH_MATMUL", 5}};
}

}  // namespace tilesim
