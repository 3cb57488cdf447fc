// Reductions, and the operators that normalise by one.

#include "compiler/import/blocks/along_axis.h"
#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

Ints axes_as_given(Call& call, int64_t input_since = 18) {
  const Ints axes = call.list("axes", 1, input_since).value_or(Ints());
  const bool none_means_none = call.opset() >= input_since && call.flag("noop_with_empty_axes");
  return axes.empty() && !none_means_none ? axes_from(0, call.shape(call.input(0)).size()) : axes;
}

TensorId reduced_as_given(Call& call, OpKind kind, TensorId x, int64_t input_since = 18) {
  return call.reduced(kind, x, axes_as_given(call, input_since), call.flag("keepdims", true));
}

Term over(Call& call, OpKind kind, const Term& x, const Ints& axes) {
  return term(call.reduced(kind, x.in(call), axes, /*keep_dims=*/true));
}

Term norm_over(Call& call, const Term& x, const Ints& axes) {
  const int64_t p = call.integer("p", 2);
  if (p < 1) throw InputError("p is {}; accepted: from 1", p);
  if (p == 1) return over(call, OpKind::sum, absolute(x), axes);
  if (p == 2) return square_root(over(call, OpKind::sum, x * x, axes));
  const Term sum =
      over(call, OpKind::sum, {OpKind::pow, {absolute(x), static_cast<float>(p)}}, axes);
  return {OpKind::pow, {sum, 1 / static_cast<float>(p)}};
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

void reduce_product(Call& call, const Translation& /*row*/) {
  const TensorId x = call.input(0);
  call.set_result(product_over(call, x, axes_as_given(call), call.flag("keepdims", true)));
}

void reduce_log_sum(Call& call, const Translation& /*row*/) {
  call.set_real_result(
      logarithm(term(reduced_as_given(call, OpKind::sum, call.real_input(0).in(call)))));
}

/// The largest is taken out first, unless it is infinite, so that no power overflows.
void reduce_log_sum_exp(Call& call, const Translation& /*row*/) {
  const Term x = call.real_input(0);
  const Ints axes = axes_as_given(call);
  const Term largest = over(call, OpKind::reduce_max, x, axes);
  const Term shift = choose(absolute(largest) < Activation().max, largest, 0.0F);
  const TensorId result =
      (logarithm(over(call, OpKind::sum, exponential(x - shift), axes)) + shift).in(call);
  const ReducedShape shape(call.shape(call.input(0)), axes);
  call.set_real_result(term(call.reshaped(result, shape.result(call.flag("keepdims", true)))));
}

void global_lp_pool(Call& call, const Translation& /*row*/) {
  call.set_real_result(
      norm_over(call, call.real_input(0), axes_from(2, call.shape(call.input(0)).size())));
}

void lp_normalization(Call& call, const Translation& /*row*/) {
  const Term x = call.real_input(0);
  const Term norm = norm_over(call, x, {call.integer("axis", -1)});
  call.set_real_result(choose(equals(norm, 0.0F), 0.0F, x / norm));
}

void mean_variance_normalization(Call& call, const Translation& /*row*/) {
  const Ints axes = call.attribute<Ints>("axes").value_or(Ints{0, 2, 3});
  const Term x = call.real_input(0);
  const Term centred = x - over(call, OpKind::mean, x, axes);
  const Term deviation = square_root(over(call, OpKind::mean, centred * centred, axes));
  call.set_real_result(centred / (deviation + call.real("epsilon", 1e-9F)));
}

void response_normalization(Call& call, const Translation& row) {
  const int64_t size = call.required_integer("size");
  if (size < 1) throw InputError("size is {}; accepted: from 1", size);
  const Term x = call.real_input(0);
  const size_t axis = checked_axis(1, call.shape(call.input(0)));
  const Term squares = term(neighbouring_squares(call, x.in(call), axis, (size - 1) / 2, size / 2));
  const Term base =
      squares * (call.real("alpha", 1e-4F) / static_cast<float>(size)) + call.real("bias", 1);
  call.set_real_result(x / Term(row.becomes, {base, call.real("beta", 0.75F)}));
}

/// Before opset 21, the scale and the bias have an element for each group, and not for each
/// channel.
void group_normalization(Call& call, const Translation& row) {
  if (call.opset() >= 21) call.require_default("stash_type", 1);
  const TensorId x = call.input(0);
  const Dims shape = call.shape(x);
  const int64_t channels = shape[checked_axis(1, shape)];
  const int64_t groups = call.required_integer("num_groups");
  if (groups < 1 || channels % groups != 0)
    throw InputError("num_groups is {}; accepted: a divisor of {}", groups, channels);
  const Dims grouped = {shape[0], groups, channels / groups, shape.part(2, shape.size()).product()};
  const Dims spread = {groups, call.opset() >= 21 ? grouped[2] : 1, 1};
  const NodeInputs inputs = {call.reshaped(x, grouped), call.reshaped(call.input(1), spread),
                             call.reshaped(call.input(2), spread)};
  const TensorId result = call.add(row.becomes, inputs, {call.element(x), grouped},
                                   NormalizationAttributes{2, call.real("epsilon", 1e-5F)});
  call.set_result(call.reshaped(result, shape));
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
