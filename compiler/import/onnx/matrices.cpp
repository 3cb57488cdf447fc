#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {

/// As in NumPy, a vector is a row on the left and a column on the right.
void matmul(Call& call, const Translation& /*row*/) {
  const Dims left = call.shape(call.input(0));
  const Dims right = call.shape(call.input(1));
  if (left.empty() || right.empty())
    throw InputError("an input is a scalar; accepted: 1 axis or more");
  const TensorId a = call.reshaped(call.input(0), left.widened(2, 1));
  const TensorId b =
      call.reshaped(call.input(1), right.size() == 1 ? right.followed_by({1}) : right);
  const TensorId product = call.infer(OpKind::batch_matmul, {a, b}, {sum_type(call.element(a))});
  Ints added;
  if (left.size() == 1) added.push_back(-2);
  if (right.size() == 1) added.push_back(-1);
  call.set_result(call.reshaped(product, ReducedShape(call.shape(product), added).without));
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
