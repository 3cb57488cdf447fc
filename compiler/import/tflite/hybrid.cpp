#include "compiler/import/tflite/hybrid.h"

#include "compiler/ops/op_def.h"
#include "isa/types/type_set.h"

namespace tilesim::tflite {
namespace {

using enum DataType;

/// Rounded with ties away from zero, and saturated.
TensorId nearest_codes(Expansion& x, const Term& steps) {
  return x.relabelled(x.infer(OpKind::quantize, {steps.in(x)}, {int8, {}, {{1}, {0}}}), {});
}

Term extreme(Expansion& x, OpKind kind, const Term& values, const Ints& axes) {
  return term(x.reduced(kind, values.in(x), axes, /*keep_dims=*/true));
}

FloatRows::Quantized symmetric_codes(Expansion& x, const Term& values, const Ints& axes) {
  const Term largest = extreme(x, OpKind::reduce_max, absolute(values), axes);
  const Term range = choose(equals(largest, 0.0F), 127.0F, largest);
  return {nearest_codes(x, values * (127.0F / range)), (range / 127.0F).in(x)};
}

/// Less their zero point they need 9 bits, and the padding of a convolution is then 0.
FloatRows::Quantized asymmetric_codes(Expansion& x, const Term& values, const Ints& axes) {
  const Term low = lesser_of(extreme(x, OpKind::reduce_min, values, axes), 0.0F);
  const Term high = greater_of(extreme(x, OpKind::reduce_max, values, axes), 0.0F);
  const Term scale = choose(equals(low, high), 1.0F, (high - low) / 255.0F);
  const TensorId zero = nearest_codes(x, -128.0F - low / scale);
  const TensorId codes = nearest_codes(x, values * (1.0F / scale) + term(x.cast(zero, float32)));
  return {x.apply(OpKind::sub, {x.cast(codes, int16), x.cast(zero, int16)}), scale.in(x)};
}

/// With a scale for each position on the axes before `first`.
FloatRows::Quantized quantized_from(Expansion& x, TensorId values, size_t first, bool asymmetric) {
  require_type("the input", x.element(values), {float32});
  return (asymmetric ? asymmetric_codes : symmetric_codes)(
      x, term(values), axes_from(first, x.shape(values).size()));
}

/// TFLite ignores their zero point, and old converters call the same codes uint8.
TensorId weight_codes(Expansion& x, TensorId weights) {
  require_type("the filter", x.element(weights), {int4, int8, uint8});
  if (x.type(weights).quantization.scales.empty())
    throw InputError("the filter has no scale; accepted: quantized tensors");
  const TensorId codes = x.relabelled(weights, {});
  if (x.element(codes) == uint8) x.graph().tensors[codes].type.element = int8;
  return codes;
}

Term weight_scales(Expansion& x, TensorId weights, int64_t channel_axis) {
  const Quantization own = x.type(weights).quantization;
  if (!own.per_tensor() && own.axis != channel_axis) {
    throw InputError("the filter has scales along axis {}; accepted: {}", own.axis, channel_axis);
  }
  return term(x.constant({float32, {std::ssize(own.scales)}, copy_of(bytes_of(own.scales))}));
}

Term with_bias(const Term& product, std::optional<TensorId> bias) {
  return bias ? product + term(*bias) : product;
}

}  // namespace

bool is_hybrid(const OpView& op) {
  return is_float(op.input_type(0).element) && !is_float(op.input_type(1).element);
}

TensorId FloatRows::times(TensorId weights, std::optional<TensorId> bias,
                          MatMulAttributes attributes) {
  if (is_float(x_.element(weights)))
    return x_.infer(OpKind::batch_matmul, {values_, weights, bias}, {float32}, attributes);
  const size_t last = checked_axis(-1, x_.shape(values_));
  if (!quantized_) quantized_ = quantized_from(x_, values_, last, asymmetric_);
  const TensorId sums = x_.infer(
      OpKind::batch_matmul, {quantized_->codes, weight_codes(x_, weights)}, {int32}, attributes);
  const int64_t channel_axis = std::ssize(x_.shape(weights)) - (attributes.transposed[1] ? 2 : 1);
  const Term factor = term(quantized_->scale) * weight_scales(x_, weights, channel_axis);
  return with_bias(term(x_.cast(sums, float32)) * factor, bias).in(x_);
}

/// Each image has one scale. Only a plain convolution whose channels all have one scale is
/// symmetric.
void hybrid_convolution(Expansion& x) {
  const OpKind kind = x.source.kind;
  const TensorId weights = x.input(1);
  const std::vector<float> scales = x.type(weights).quantization.scales;
  const bool asymmetric = kind != OpKind::conv_2d ||
                          x.op.input_shape(0, 4)[3] != x.op.input_shape(1, 4)[3] ||
                          std::ranges::adjacent_find(scales, std::not_equal_to()) != scales.end();
  const auto [codes, scale] = quantized_from(x, x.input(0), 1, asymmetric);
  NodeInputs inputs = {codes, weight_codes(x, weights)};
  if (kind == OpKind::transpose_conv) inputs.insert(inputs.end(), {std::nullopt, x.input(3)});
  const Term sums = term(x.cast(x.infer(kind, inputs, {int32}, x.source.attributes), float32));
  const Term own = weight_scales(x, weights, kind == OpKind::depthwise_conv_2d ? 3 : 0);
  const Term product = asymmetric ? sums * own * term(scale) : sums * (term(scale) * own);
  x.set_result(limited(with_bias(product, x.optional_input(2)), x.source.activation).in(x));
}

void hybrid_fully_connected(Expansion& x) {
  const Dims shape = definition_of(x.source.kind).infer(x.op)[0];
  const int64_t depth = x.op.input_shape(1)[1];
  const TensorId rows = x.reshaped(x.input(0), {shape.part(0, shape.size() - 1).product(), depth});
  const TensorId sums = FloatRows(x, rows, x.option(&tfl::FullyConnected::asymmetric))
                            .times(x.input(1), x.optional_input(2));
  x.set_result(x.reshaped(limited(term(sums), x.source.activation).in(x), shape));
}

void hybrid_matmul(Expansion& x) {
  static_cast<void>(definition_of(x.source.kind).infer(x.op));  // so that both have two axes
  const auto [left, right] = x.op.attributes<MatMulAttributes>().transposed;
  Ints order = axes_from(0, x.op.input_shape(0).size());
  std::swap(order.back(), order[order.size() - 2]);
  const TensorId rows = left ? x.transposed(x.input(0), order) : x.input(0);
  x.set_result(FloatRows(x, rows, x.option(&tfl::BatchMatMul::asymmetric))
                   .times(x.input(1), {}, {{false, right}}));
}

}  // namespace tilesim::tflite
