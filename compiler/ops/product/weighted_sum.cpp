#include "compiler/ops/product/weighted_sum.h"

#include "compiler/ops/product/float64_rescale.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;

void require_floats(const OpView& op) {
  require_type("the filter", op.input_type(1).element, kFloatTypes);
  require_type("the output", op.output_type().element, kFloatTypes);
  if (op.has_input(2)) require_type("the bias", op.input_type(2).element, kFloatTypes);
}

void require_plain_integers(const OpView& op) {
  require_type("the input", op.input_type(0).element, {int8, uint8, int16});
  require_type("the filter", op.input_type(1).element, {int4, int8, uint8, int16});
  require_type("the output", op.output_type().element, {int32});
  if (holds_reals(op.input_type(1)) || holds_reals(op.output_type())) {
    throw InputError(
        "the input has no scale, but the filter or the output has; accepted: all or none");
  }
}

/// Converters give a layer without a bias one of zeros, which need not be loaded.
bool adds_nothing(const OpView& op) {
  const auto bias = op.constant(2);
  return bias && op.dialect().reads_weights &&
         std::ranges::all_of(*bias, [](uint8_t byte) { return byte == 0; });
}

/// To the 15 bits of a 64-bit sum's multiplier. The result is then rounded once, with ties up.
Scale shortened(Scale scale) {
  if (scale.shift < 16) return scale;
  return {std::min<int32_t>(((scale.multiplier >> 15) + 1) >> 1, INT16_MAX), scale.shift - 16};
}

}  // namespace

void check_weighted_sum(const OpView& op, int64_t channel_axis) {
  const TensorType& input = op.input_type(0);
  const TensorType& weights = op.input_type(1);
  if (is_float(input.element)) return require_floats(op);
  if (holds_reals(input)) {
    require_scales("filter", weights, {int4, uint4, int8, uint8, int16});
    require_quantized("output", op.output_type(), {int8, uint8, int16, uint16, int32});
  } else {
    require_plain_integers(op);
  }
  if (weights.quantization.scales.size() > 1 && weights.quantization.axis != channel_axis) {
    throw InputError("the filter has scales along axis {}; accepted: {}", weights.quantization.axis,
                     channel_axis);
  }
  if (op.has_input(2)) require_type("the bias", op.input_type(2).element, {int32, int64});
}

WeightedSum::WeightedSum(OperatorContext& op, Kind kind, int64_t channel_axis)
    : op_(op), kind_(kind), input_(op.input_type(0)), weights_(op.input_type(1)) {
  if (is_float(input_.element)) {
    codes_ = take_narrow_weights(op, channel_axis);
  } else {
    rescales_later_ = holds_reals(input_) && rounds_as_float64() && scales(largest_sum(0)).empty();
  }
}

/// A runtime's kernel for scales per channel never does.
bool WeightedSum::multiplies_scales_in_float32() const {
  return Numerics(op_).rules().float32_factors &&
         (weights_.element == uint8 ||
          (kind_ != Kind::convolution && weights_.quantization.per_tensor()));
}

/// How far from 0 a sum can get. Under `SumWidth::of_bias`, only the width that this implies
/// counts.
Wide WeightedSum::largest_sum(int64_t terms) const {
  const bool has_bias = op_.has_input(2);
  if (op_.dialect().sum_width == SumWidth::of_bias) {
    const bool narrow =
        has_bias ? op_.input_type(2).element == int32 : has_int32_sums(op_.node().attributes);
    return input_.element == int16 && !narrow ? INT64_MAX : 0;
  }
  Wide bias = has_bias && !op_.constant(2) ? INT32_MAX : 0;
  if (has_bias && op_.constant(2)) {
    for (const Wide value : decode_integers(op_.input_type(2).element, *op_.constant(2))) {
      bias = std::max({bias, value, -value});
    }
  }
  return Wide{terms} * largest_centred(input_) * largest_centred(weights_) + bias;
}

bool WeightedSum::rounds_as_float64() const {
  return kind_ == Kind::fully_connected && Numerics(op_).rules().float64_fully_connected;
}

/// One for each of the weights' scales.
std::vector<double> WeightedSum::factors() const {
  const bool narrow = multiplies_scales_in_float32();
  const float input = input_.quantization.scale();
  std::vector<double> all;
  all.reserve(weights_.quantization.scales.size());
  for (const float weight : weights_.quantization.scales) {
    all.push_back((narrow ? input * weight : double{input} * weight) /
                  op_.output_type().quantization.scale());
  }
  return all;
}

/// Empty if some factor has none that gives the right results.
std::vector<Scale> WeightedSum::scales(Wide largest) const {
  const Numerics numerics(op_);
  const bool shortens = op_.dialect().sum_width == SumWidth::of_bias && largest > INT32_MAX &&
                        !rounds_as_float64() && !op_.settings().numerics.multiplier_bits;
  std::vector<Scale> all;
  for (const double factor : factors()) {
    const std::optional<Scale> scale =
        rounds_as_float64() && numerics.is_exact_fixed_point()
            ? equivalent_scale(factor, saturate(std::max<Wide>(largest, INT32_MAX)),
                               largest_centred(op_.output_type()))
            : numerics.scale(factor);
    if (!scale) return {};
    all.push_back(shortens ? shortened(*scale) : *scale);
  }
  return all;
}

void WeightedSum::add_output_stage(Summation& sum, int64_t channels, int64_t terms) const {
  const Quantization& weights = weights_.quantization;
  const Numerics numerics(op_);
  const Wide largest = largest_sum(terms);
  sum.block = {input_.quantization.zero_point(), weights.zero_point()};
  sum.accumulator = numerics.accumulator(largest);
  if (rescales_later_) return;

  const std::vector<Scale> own_scales = scales(largest);
  sum.block.output = numerics.output_stage(1);
  sum.rounding = numerics.rounding(rounds_as_float64()   ? Rounding::away
                                   : largest > INT32_MAX ? Rounding::up
                                                         : Rounding::twice);
  if (weights.per_tensor()) {
    sum.block.output.scale = own_scales[0];
    return;
  }

  std::vector<ChannelScale> table(channels);
  for (size_t channel = 0; channel < table.size(); ++channel) {
    const size_t own = channel % weights.scales.size();  // the groups of a transposed filter share
    table[channel] = ChannelScale::from(own_scales[own]);
    table[channel].weight_zero = static_cast<int16_t>(weights.zero_points[own]);
    sum.weight_zeros_differ |= weights.zero_points[own] != weights.zero_point();
  }
  sum.scales = op_.builder().constant("scales", int64, {channels}, bytes_of(table));
}

Summation WeightedSum::summation(int64_t channels, int64_t terms) const {
  Summation sum;
  if (op_.has_input(2)) {
    const TensorType& bias = op_.input_type(2);
    if (bias.shape.product() != channels) require_shape("bias", bias, {channels});
    if (!adds_nothing(op_)) sum.bias = op_.input(2, {channels});
  }
  if (codes_) sum.widening = codes_->widening(op_.builder(), channels);
  if (!holds_reals(input_)) {
    sum.block.output = Numerics(op_).clamp_stage();
    sum.accumulator = Numerics(op_).accumulator();
  } else if (!is_float(input_.element)) {
    add_output_stage(sum, channels, terms);
  }
  return sum;
}

void WeightedSum::lower(Convolution convolution) const {
  const int64_t channels = convolution.output.shape.back();
  convolution.sum = summation(channels, convolution.weights.elements() / channels);
  const BufferView output = convolution.output;
  if (!rescales_later_) {
    convolve(op_.builder(), convolution);
    return activate_floats(op_, output, finite_limits(op_));
  }
  convolution.output = op_.builder().temporary(convolution.sum.accumulator.type(), output.shape);
  convolve(op_.builder(), convolution);
  VectorExpression expression(op_.builder());
  expression.write(output, rescale_as_float64(expression.read(convolution.output), factors(),
                                              Numerics(op_).output_stage(1), output.type));
  expression.build();
}

void require_filter(const OpView& op, size_t rank) {
  const TensorType& weights = op.input_type(1);
  require_rank("filter", weights, rank);
  if (weights.bytes() > 0) return;
  throw InputError("the filter has shape {}; accepted: sizes from 1", bracketed(weights.shape));
}

}  // namespace tilesim
