#include "compiler/operators/support/weighted_sum.h"

#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

void require_weights(const OperatorContext& op, size_t rank) {
  require_8_bit(op);
  const TensorType& weights = op.input_type(1);
  require_scales("filter", weights, {op.input_type(0).element});
  require_rank("filter", weights, rank);
  if (weights.bytes() == 0) {
    throw InputError("the filter has shape {}; accepted: sizes from 1", bracketed(weights.shape));
  }
  const std::vector<int64_t>& zeros = weights.quantization.zero_points;

  if (std::ranges::count(zeros, zeros[0]) != std::ssize(zeros)) {
    throw InputError("the filter's zero points differ; accepted: one for all channels");
  }
  // TFLite's int8 kernels ignore it, but for a matrix product with one scale.
  const bool counts = weights.element == DataType::uint8 || (rank == 2 && zeros.size() == 1);
  if (zeros[0] != 0 && !counts) {
    throw InputError("the filter's zero point is {}; accepted for int8: 0", zeros[0]);
  }
}

void lower_weighted_sum(OperatorContext& op, Convolution convolution, int64_t channel_axis,
                        bool float_product) {
  const int64_t channels = convolution.output.shape.back();
  const Quantization& input = op.input_type(0).quantization;
  const Quantization& weights = op.input_type(1).quantization;
  if (!weights.per_tensor() && weights.axis != channel_axis) {
    throw InputError("the filter has scales along axis {}; accepted: {}", weights.axis,
                     channel_axis);
  }
  if (op.has_input(2)) {
    require_type("the bias", op.input_type(2).element, {DataType::int32});
    if (op.input_type(2).shape.product() != channels) {
      require_shape("bias", op.input_type(2), {channels});
    }
    convolution.bias = op.input(2, {channels});
  }

  const Numerics numerics(op);
  const auto factor = [&](size_t channel) {
    const double product = float_product ? input.scale() * weights.scale(channel)
                                         : double{input.scale()} * weights.scale(channel);
    return product / op.output_type().quantization.scale();
  };
  convolution.block = {input.zero_point(), weights.zero_point(),
                       numerics.output_stage(weights.per_tensor() ? factor(0) : 1)};
  convolution.rounding = numerics.rounding();
  convolution.accumulator = numerics.accumulator();
  if (!weights.per_tensor()) {
    std::vector<ChannelScale> scales(channels);
    for (size_t channel = 0; channel < scales.size(); ++channel) {
      scales[channel] = ChannelScale::from(numerics.scale(factor(channel)));
      scales[channel].weight_zero = static_cast<int16_t>(weights.zero_point());
    }
    convolution.scales =
        op.emission().constant("scales", DataType::int64, {channels}, bytes_of(scales));
  }
  convolve(op.emission(), convolution);
}

}  // namespace tilesim
