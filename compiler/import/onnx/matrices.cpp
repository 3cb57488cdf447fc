#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {

namespace {

/// As in NumPy, a vector is a row on the left and a column on the right.
TensorId product_of(Call& call, TensorId a, TensorId b, DataType result,
                    MatMulAttributes attributes = {}) {
  const Dims left = call.shape(a);
  const Dims right = call.shape(b);
  if (left.empty() || right.empty())
    throw InputError("an input is a scalar; accepted: 1 axis or more");
  Ints added;
  if (left.size() == 1) {
    a = call.reshaped(a, left.widened(2, 1));
    attributes.transposed[0] = false;
    added.push_back(-2);
  }
  if (right.size() == 1) {
    b = call.reshaped(b, right.followed_by({1}));
    attributes.transposed[1] = false;
    added.push_back(-1);
  }
  const TensorId product = call.infer(OpKind::batch_matmul, {a, b}, {result}, attributes);
  return call.reshaped(product, ReducedShape(call.shape(product), added).without);
}

}  // namespace

void matmul(Call& call, const Translation& /*row*/) {
  call.set_result(
      product_of(call, call.input(0), call.input(1), sum_type(call.element(call.input(0)))));
}

void fused_matmul(Call& call, const Translation& /*row*/) {
  // A transposed batch lies after the first of the matrix's axes.
  const auto operand = [&](size_t i, std::string_view transposes_batch) {
    const size_t rank = call.shape(call.input(i)).size();
    if (!call.flag(transposes_batch) || rank < 3) return call.input(i);
    Ints order = axes_from(0, rank);
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    return call.transposed(call.input(i), order);
  };
  const TensorId a = operand(0, "transBatchA");
  const TensorId b = operand(1, "transBatchB");
  const float alpha = call.real("alpha", 1);
  const DataType element = call.element(a);
  const TensorId sums = product_of(call, a, b, alpha == 1 ? element : DataType::float32,
                                   {{call.flag("transA"), call.flag("transB")}});
  call.set_result(
      alpha == 1
          ? sums
          : call.infer(OpKind::mul, {sums, call.scalar(alpha, DataType::float32)}, {element}));
}

void gemm(Call& call, const Translation& /*row*/) {
  const TensorId a = call.input(0);
  const TensorId b = call.input(1);
  if (call.shape(a).size() != 2 || call.shape(b).size() != 2) {
    throw InputError("the inputs have shapes {} and {}; accepted: 2 axes each",
                     bracketed(call.shape(a)), bracketed(call.shape(b)));
  }
  const MatMulAttributes attributes{.transposed = {call.flag("transA"), call.flag("transB")}};
  const TensorType type{sum_type(call.element(a)),
                        product_shape(call.shape(a), call.shape(b), attributes)};
  const DataType working = working_type(type.element);
  const auto scaled = [&](TensorId id, float factor, DataType result) {
    if (factor == 1) return id;
    return call.infer(OpKind::mul, {id, call.scalar(factor, working)}, {result});
  };
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  std::optional<TensorId> c = call.optional_input(2);
  if (beta == 0) c.reset();  // even if it holds NaN
  if (c) c = scaled(*c, beta, working);

  // One number for each column is a bias, which the matrix unit adds itself.
  if (alpha == 1 && (!c || call.shape(*c).widened(2, 1) == Dims{1, type.shape[1]})) {
    if (c) c = call.reshaped(*c, Dims{type.shape[1]});
    return call.set_result(call.add(OpKind::batch_matmul, {a, b, c}, type, attributes));
  }
  const TensorId sums = call.add(OpKind::batch_matmul, {a, b}, {working, type.shape}, attributes);
  const TensorId product = scaled(sums, alpha, c ? working : type.element);
  call.set_result(c ? call.add(OpKind::add, {product, c}, type) : product);
}

}  // namespace tilesim::onnx
