#include "compiler/operators/support/weighted_sum.h"

#include <cmath>

#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"
#include "compiler/operators/support/numerics.h"
#include "isa/data/elements.h"

namespace tilesim {
namespace {

using enum DataType;

void require_tflite_weights(const OperatorContext& op, size_t rank) {
  const TensorType& weights = op.input_type(1);
  require_alike(op);
  require_scales("filter", weights, {op.input_type(0).element == uint8 ? uint8 : int8});
  const std::vector<int64_t>& zeros = weights.quantization.zero_points;
  if (std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) {
    throw InputError("the filter's zero points differ; accepted: one for all channels");
  }
  // TFLite's int8 kernels ignore it, but for a matrix product with one scale.
  const bool counts = weights.element == uint8 || (rank == 2 && zeros.size() == 1);
  if (zeros[0] != 0 && !counts) {
    throw InputError("the filter's zero point is {}; accepted for int8: 0", zeros[0]);
  }
}

/// For its 64-bit sums TFLite rounds the multiplier to 15 bits, and the result once with ties up.
Scale shortened(Scale scale) {
  if (scale.shift < 16) return scale;
  return {std::min<int32_t>(((scale.multiplier >> 15) + 1) >> 1, INT16_MAX), scale.shift - 16};
}

/// How far from 0 a sum can get. TFLite does not ask: its sums have the width of the bias.
Wide largest_sum(const OperatorContext& op, const Convolution& convolution) {
  const bool has_bias = op.has_input(2);
  if (op.is_tflite()) {
    const bool wide =
        op.input_type(0).element == int16 && (!has_bias || op.input_type(2).element == int64);
    return wide ? INT64_MAX : 0;
  }
  Wide bias = has_bias && !op.constant(2) ? INT32_MAX : 0;
  if (has_bias && op.constant(2)) {
    for (const Wide value : decode_integers(op.input_type(2).element, *op.constant(2))) {
      bias = std::max({bias, value, -value});
    }
  }
  const int64_t terms = convolution.weights.elements() / convolution.output.shape.back();
  return Wide{terms} * largest_centred(op.input_type(0)) * largest_centred(op.input_type(1)) + bias;
}

void add_output_stage(OperatorContext& op, Convolution& convolution, bool float_product) {
  const Quantization& input = op.input_type(0).quantization;
  const Quantization& weights = op.input_type(1).quantization;
  const Numerics numerics(op);
  const Wide largest = largest_sum(op, convolution);
  const bool short_multiplier = op.is_tflite() && largest > INT32_MAX;
  const auto scale = [&](size_t channel) {
    const double product = float_product && op.is_tflite()
                               ? input.scale() * weights.scale(channel)
                               : double{input.scale()} * weights.scale(channel);
    const Scale exact = numerics.scale(product / op.output_type().quantization.scale());
    return short_multiplier && !op.settings().numerics.multiplier_bits ? shortened(exact) : exact;
  };
  convolution.block = {input.zero_point(), weights.zero_point(), numerics.output_stage(1)};
  convolution.rounding = numerics.rounding(short_multiplier ? Rounding::up : Rounding::twice);
  convolution.accumulator = numerics.accumulator(largest);
  if (weights.per_tensor()) {
    convolution.block.output.scale = scale(0);
    return;
  }

  std::vector<ChannelScale> scales(weights.scales.size());
  for (size_t channel = 0; channel < scales.size(); ++channel) {
    scales[channel] = ChannelScale::from(scale(channel));
    scales[channel].weight_zero = static_cast<int16_t>(weights.zero_points[channel]);
    convolution.weight_zeros_differ |= weights.zero_points[channel] != weights.zero_point();
  }
  convolution.scales =
      op.emission().constant("scales", int64, {std::ssize(scales)}, bytes_of(scales));
}

}  // namespace

void require_weights(const OperatorContext& op, size_t rank) {
  const TensorType& input = op.input_type(0);
  const TensorType& weights = op.input_type(1);
  if (is_float(input.element)) {
    require_type("the filter", weights.element, {float16, float32});
    require_type("the output", op.output_type().element, {float16, float32});
  } else if (!holds_reals(input)) {
    require_type("the input", input.element, {int8, uint8, int16});
    require_type("the filter", weights.element, {int8, uint8, int16});
    require_type("the output", op.output_type().element, {int32});
  } else if (op.is_tflite()) {
    require_tflite_weights(op, rank);
  } else {
    require_scales("filter", weights, {int8, uint8, int16});
    require_quantized("output", op.output_type(), {int8, uint8, int16, int32});
  }
  require_rank("filter", weights, rank);
  if (weights.bytes() == 0) {
    throw InputError("the filter has shape {}; accepted: sizes from 1", bracketed(weights.shape));
  }
}

void lower_weighted_sum(OperatorContext& op, Convolution convolution, int64_t channel_axis,
                        bool float_product) {
  const int64_t channels = convolution.output.shape.back();
  const bool floats = is_float(convolution.input.type);
  const Quantization& weights = op.input_type(1).quantization;
  if (weights.scales.size() > 1 && weights.axis != channel_axis) {
    throw InputError("the filter has scales along axis {}; accepted: {}", weights.axis,
                     channel_axis);
  }
  if (op.has_input(2)) {
    const TensorType& bias = op.input_type(2);
    if (floats) require_type("the bias", bias.element, {float16, float32});
    if (!floats && convolution.input.type == int16)
      require_type("the bias", bias.element, {int32, int64});
    if (is_8_bit(convolution.input.type) && op.is_tflite())
      require_type("the bias", bias.element, {int32});
    if (bias.shape.product() != channels) require_shape("bias", bias, {channels});
    convolution.bias = op.input(2, {channels});
  }

  if (!op.input_type(0).quantization.scales.empty()) {
    add_output_stage(op, convolution, float_product);
  } else if (!floats) {
    convolution.accumulator = Numerics(op).accumulator();
  }
  convolve(op.emission(), convolution);
  if (floats && op.attributes().activation != Activation()) {
    recode(op, convolution.output, convolution.output, op.output_type());
  }
}

}  // namespace tilesim
