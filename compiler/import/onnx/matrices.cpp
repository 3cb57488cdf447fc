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
  const Dims given = call.shape(call.input(0));
  if (given.empty()) throw InputError("an input is a scalar; accepted: 1 axis or more");
  const TensorId a = call.reshaped(call.input(0), given.widened(2, 1));
  const TensorId b = call.input(1);
  const MatMulAttributes attributes{
      .transposed = {call.flag("transA") && given.size() > 1, call.flag("transB")}};
  const TensorType type{sum_type(call.element(a)),
                        product_shape(call.shape(a), call.shape(b, 2, "second input"), attributes)};
  const auto finish = [&](TensorId id) {
    call.set_result(given.size() > 1 ? id : call.reshaped(id, {type.shape.back()}));
  };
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
  if (alpha == 1 && (!c || call.shape(*c).widened(2, 1) == Dims{1, type.shape.back()})) {
    if (c) c = call.reshaped(*c, Dims{type.shape.back()});
    return finish(call.add(OpKind::batch_matmul, {a, b, c}, type, attributes));
  }
  const TensorId sums = call.add(OpKind::batch_matmul, {a, b}, {working, type.shape}, attributes);
  const TensorId product = scaled(sums, alpha, c ? working : type.element);
  finish(c ? call.add(OpKind::add, {product, c}, type) : product);
}

/// Each row meets a copy of the weights of each group that it has chosen.
void grouped_matmul(Call& call, const Translation& row) {
  const Dims rows = call.shape(call.input(0), 2, "input");
  const int64_t chosen = call.shape(call.input(2), 2, "indices tensor")[1];
  call.require_shape(call.input(2), {rows[0], chosen}, "indices tensor");
  static_cast<void>(call.shape(call.input(1), 3, "weights tensor"));
  const auto picked = [&](size_t i) {
    return call.apply(OpKind::gather, {call.input(i), call.input(2)});
  };
  const TensorId sums =
      call.infer(row.becomes, {call.reshaped(call.input(0), {rows[0], 1, 1, rows[1]}), picked(1)},
                 {DataType::float32}, MatMulAttributes{{false, call.flag("transB")}});
  const Term products = term(call.reshaped(sums, {rows[0], chosen, call.shape(sums).back()}));
  call.set_real_result(call.has_input(3) ? products + term(picked(3)) : products);
}

}  // namespace tilesim::onnx
