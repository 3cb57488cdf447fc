// Reductions, and the operators that normalise by one.

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

TensorId reduced_as_given(Call& call, OpKind kind, TensorId x, int64_t input_since = 18) {
  Ints axes = call.list("axes", 1, input_since).value_or(Ints());
  const bool none_means_none = call.opset() >= input_since && call.flag("noop_with_empty_axes");
  if (axes.empty() && !none_means_none) axes = axes_from(0, call.shape(x).size());
  return call.reduced(kind, x, axes, call.flag("keepdims", true));
}

TensorId sum_of_squares(Call& call) {
  const TensorId x = call.input(0);
  const TensorType squares{working_type(call.element(x)), call.shape(x)};
  return reduced_as_given(call, OpKind::sum, call.add(OpKind::mul, {x, x}, squares));
}

/// Input `i`, which has an element for each channel of the first, so that it broadcasts over that.
TensorId per_channel(Call& call, size_t i) {
  const Dims image = call.shape(call.input(0));
  const TensorId values = call.input(i);
  if (image.size() < 2 || call.shape(values) != Dims{image[1]}) {
    throw InputError("its input {} has shape {}; accepted: one element for each channel of {}", i,
                     bracketed(call.shape(values)), bracketed(image));
  }
  return call.reshaped(values, Dims{image[1]}.followed_by(Dims::filled(image.size() - 2, 1)));
}

}  // namespace

void reduce(Call& call, const Translation& row) {
  call.set_result(
      reduced_as_given(call, row.becomes, call.input(0), row.becomes == OpKind::sum ? 13 : 18));
}

void reduce_l1(Call& call, const Translation& row) {
  call.set_result(reduced_as_given(call, row.becomes, call.apply(OpKind::abs, {call.input(0)})));
}

void reduce_l2(Call& call, const Translation& row) {
  const TensorId sum = sum_of_squares(call);
  call.set_result(call.add(row.becomes, {sum}, {call.element(call.input(0)), call.shape(sum)}));
}

void reduce_sum_square(Call& call, const Translation& /*row*/) {
  const TensorId sum = sum_of_squares(call);
  call.set_result(call.cast(sum, call.element(call.input(0))));
}

void global_pool(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  call.set_result(call.reduced(row.becomes, x, axes_from(2, call.shape(x).size()), true));
}

void arg_extreme(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Ints axis = {call.integer("axis", 0)};
  const ArgExtremeAttributes attributes{call.flag("keepdims", true),
                                        call.flag("select_last_index")};
  call.set_result(call.infer(row.becomes, {x, call.constant(axis)}, {DataType::int64}, attributes));
}

/// Before opset 13 it covers every axis from `axis` on.
void softmax(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Dims shape = call.shape(x);
  const size_t axis = checked_axis(call.integer("axis", call.opset() < 13 ? 1 : -1), shape);
  const int64_t flat = shape.part(axis, shape.size()).product();
  const bool one_axis = call.opset() >= 13 || flat == shape[axis];
  const TensorId rows = one_axis ? x : call.reshaped(x, shape.part(0, axis).followed_by({flat}));
  const auto named = static_cast<int64_t>(axis);
  const Attributes along =
      row.becomes == OpKind::softmax ? Attributes(SoftmaxAttributes{named}) : AxisAttributes{named};
  call.set_result(call.reshaped(call.apply(row.becomes, {rows}, along), shape));
}

void layer_normalization(Call& call, const Translation& row) {
  call.require_default("stash_type", 1);  // float32
  NodeInputs inputs = {call.input(0), call.input(1)};
  if (call.has_input(2)) inputs.emplace_back(call.input(2));
  std::vector<TensorType> results = {call.type(*inputs[0])};
  const NormalizationAttributes attributes{call.integer("axis", -1), call.real("epsilon", 1e-5F)};
  results.resize(std::clamp<size_t>(call.output_count(), 1, 3), {DataType::float32});
  const std::vector<TensorId> ids = call.infer(row.becomes, inputs, results, attributes);
  for (size_t i = 0; i < ids.size(); ++i) call.set_result(ids[i], i);
}

void instance_normalization(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  call.set_result(call.add(row.becomes, {x, per_channel(call, 1), per_channel(call, 2)},
                           call.type(x), NormalizationAttributes{2, call.real("epsilon", 1e-5F)}));
}

/// (x - mean) * (scale / sqrt(variance + epsilon)) + bias, where the factor is usually a constant.
void batch_normalization(Call& call, const Translation& /*row*/) {
  call.require_default("training_mode", 0);
  call.require_default("spatial", 1);
  call.without_effect({"momentum"});  // outside training
  const auto operand = [&](size_t i) { return call.cast(per_channel(call, i), DataType::float32); };
  const TensorId epsilon = call.scalar(call.real("epsilon", 1e-5F), DataType::float32);
  const TensorId deviation =
      call.apply(OpKind::sqrt, {call.apply(OpKind::add, {operand(4), epsilon})});
  const TensorId factor = call.apply(OpKind::div, {operand(1), deviation});
  const TensorType image = call.type(call.input(0));
  const TensorId centred =
      call.add(OpKind::sub, {call.input(0), operand(3)}, {DataType::float32, image.shape});
  call.set_result(
      call.add(OpKind::add, {call.apply(OpKind::mul, {centred, factor}), operand(2)}, image));
}

}  // namespace tilesim::onnx
