// The table of known mistakes. To add one, add a row here, and mention it in
// docs/kernels/checking.md.

#include "sim/verify/diagnose/mistakes.h"

#include "models/interfaces/run_options.h"

namespace tilesim::diagnosis {
namespace {

using enum DataType;
using FaultModels = std::vector<FaultModel>;

int64_t uncentred(Code code) { return code.value; }
int64_t minus_zero(Code code) { return code.centred(); }
DataType signed_type(DataType type) { return type == uint8 ? int8 : type; }

template <class Variant, class Make>
FaultModels for_each(std::initializer_list<Variant> variants, Make make) {
  FaultModels all;
  for (const Variant& variant : variants) all.push_back(make(variant));
  return all;
}

/// Memory starts as zeros, and the scratchpad as something else.
const uint8_t kFill = RunOptions().scratchpad_fill;

FaultModels left_out(Part part) {
  return for_each<Leftover>({0, kFill, std::nullopt},
                            [=](Leftover leftover) { return leaving_out(part, leftover); });
}

FaultModels laid(Side side, bool padded) {
  return for_each<uint8_t>({0, kFill}, [=](uint8_t fill) { return mislaid(side, padded, fill); });
}

FaultModels blocks(std::initializer_list<OpKind> kinds, std::optional<OpKind> outer) {
  return for_each({4, 8, 16, 32, 64}, [=](int size) { return in_blocks(size, kinds, outer); });
}

FaultModel rounds(Rounding rounding) {
  return altered([=](IsolatedNode& node) { node.machine.numerics.rounding = rounding; });
}

FaultModels multiplier(std::initializer_list<int> widths) {
  return for_each(widths, [](int bits) {
    return altered([=](IsolatedNode& node) { node.machine.numerics.multiplier_bits = bits; });
  });
}

FaultModel accumulator(int bits, Overflow overflow) {
  return altered([=](IsolatedNode& node) {
    node.machine.numerics.accumulator_bits = bits;
    node.machine.numerics.overflow = overflow;
  });
}

/// Either operator in place of the other.
FaultModels confused(std::initializer_list<std::array<OpKind, 2>> pairs) {
  return for_each(pairs, [](std::array<OpKind, 2> pair) {
    return altered([=](IsolatedNode& node) {
      require(node.is({pair[0], pair[1]}));
      node.kind = node.kind == pair[0] ? pair[1] : pair[0];
    });
  });
}

FaultModel both_encoded_as(size_t input) {
  return altered([=](IsolatedNode& node) {
    require(node.input().type.element == node.input(1).type.element);
    const Quantization& used = node.input(input).type.quantization;
    require(used.per_tensor());
    node.input(1 - input).type.quantization = used;
  });
}

/// Per-channel values are applied along another axis of the same length.
FaultModel along_axis(size_t axis) {
  return altered([=](IsolatedNode& node) {
    const Dims shape = node.input().type.shape;
    require(axis < shape.size());
    if (node.kind == OpKind::prelu) {
      Dims& slopes = node.input(1).type.shape;
      require(slopes.product() == shape[axis]);
      slopes = Dims{shape[axis]}.followed_by(Dims::filled(shape.size() - axis - 1, 1));
      return;
    }
    require(node.is({OpKind::fake_quantize, OpKind::quantize, OpKind::dequantize}));
    for (TensorType* type : {&node.input().type, &node.output()}) {
      const size_t count = type->quantization.scales.size();
      require(count <= 1 || std::cmp_equal(count, shape[axis]));
      type->quantization.axis = static_cast<int64_t>(axis);
    }
    int64_t& named = node.kind == OpKind::fake_quantize
                         ? std::get<FakeQuantizeAttributes>(node.attributes).axis
                         : std::get<QuantizeAttributes>(node.attributes).axis;
    named = static_cast<int64_t>(axis);
  });
}

void ignore_both_zero_points(IsolatedNode& node) {
  for (const size_t i : {0, 1}) misread(node, i, uncentred);
}

void drop_bias(IsolatedNode& node) {
  require(node.is({OpKind::conv_2d, OpKind::depthwise_conv_2d, OpKind::transpose_conv,
                   OpKind::fully_connected, OpKind::batch_matmul, OpKind::layer_normalization}));
  std::ranges::fill(node.input(2).data, 0);
}

void drop_activation(IsolatedNode& node) {
  require(std::exchange(node.activation, {}) != Activation());
}

void swap_operands(IsolatedNode& node) {
  require(node.input().type.shape == node.input(1).type.shape);
  std::swap(node.input(), node.input(1));
}

void take_other_index(IsolatedNode& node) {
  require(node.is({OpKind::arg_max, OpKind::arg_min}));
  bool& last_index = std::get<ArgExtremeAttributes>(node.attributes).last_index;
  last_index = !last_index;
}

std::vector<Mistake> table() {
  using enum LevelFlaw;
  // clang-format off
  return {
      // Zero points
      {"the input's zero point is ignored", {reading(0, uncentred)}},
      {"the second input's zero point is ignored", {reading(1, uncentred)}},
      {"both inputs' zero points are ignored", {altered(ignore_both_zero_points)}},
      {"the input's zero point is added, not subtracted", {reading(0, [](Code q) { return q.value + q.zero; })}},
      {"the input's zero point is removed twice", {reading(0, [](Code q) { return q.value - 2 * q.zero; })}},
      {"the input's zero point is removed once from the result, not from each element",
       {before_scaling([](Unscaled y) { return y.value - y.input.quantization.zero_point(); }, Side::input)}},
      {"the input's zero point is removed once for each term, as if from a sum",
       {before_scaling([](Unscaled y) { require(y.terms > 1); return y.value - y.terms * y.input.quantization.zero_point(); }, Side::input)}},
      {"the output's zero point is left out", {writing(uncentred), writing(uncentred, false)}},
      {"the output's zero point is subtracted, not added", {writing(minus_zero), writing(minus_zero, false)}},
      {"the output's zero point is added before scaling",
       {before_scaling([](Unscaled y) { return y.value + y.output.quantization.zero_point(); }, Side::output)}},
      {"the zero point is added before rounding", {finding_levels(zero_before_rounding)}},

      // Scales
      {"the rescale is left out", {scaling([](double) { return 1.0; })}},
      {"the ratio of the scales is inverted", {scaling([](double r) { return 1 / r; })}},
      {"the factor is twice too large, as with a shift one too small", {scaling([](double r) { return 2 * r; })}},
      {"the factor is half as large, as with a shift one too large", {scaling([](double r) { return r / 2; })}},
      {"the shift is taken modulo 32", {scaling([](double r) { require(r < 0.5); return std::ldexp(r, Scale::from_real(r).shift & ~31); })}},
      {"the result is negated, as by a multiplier that reaches its sign bit", {writing([](Code y) { return y.zero - y.value; })}},
      {"the multiplier has only 7 or 8 bits", multiplier({7, 8})},
      {"the multiplier has only 15 or 16 bits", multiplier({15, 16})},
      {"the codes are used as they are, with no scales and no zero points", {altered(use_raw_codes)}},
      {"one input's scale and zero point are used for both", {both_encoded_as(0), both_encoded_as(1)}},
      {"the first channel's scale and zero point are used for all", {altered(use_first_channel)}},
      {"per-channel values are applied along another axis", for_each<size_t>({0, 1, 2, 3}, along_axis)},

      // Rounding
      {"it rounds once, with ties to even", {rounds(Rounding::even)}},
      {"it rounds once, with ties away from zero", {rounds(Rounding::away)}},
      {"it rounds once, with ties up", {rounds(Rounding::up)}},
      {"it rounds twice, as TFLite does", {rounds(Rounding::twice)}},
      {"it rounds down, as a bare shift does", {rounds(Rounding::floor)}},
      {"it rounds towards zero", {rounds(Rounding::trunc)}},
      {"it multiplies by the scale's reciprocal instead of dividing", {finding_levels(reciprocal)}},
      {"the quotient is rounded to float16", {finding_levels(half_quotient)}},

      // Widths and signedness
      {"the result wraps around instead of saturating", {writing([](Code y) { return wrapped(y.value + y.zero, y.type); })}},
      {"the result is clamped before the output's zero point is added",
       {writing([](Code y) { return saturate(y.value, bounds_of(y.type)) + y.zero; })}},
      {"the result never reaches the lowest code", {writing([](Code y) { return std::max(y.value + y.zero, bounds_of(y.type).min + 1); })}},
      {"the lowest code is read as the one above it", {reading(0, [](Code q) { return std::max(q.value, bounds_of(q.type).min + 1) - q.zero; })}},
      {"subtracting the zero point wraps around in the input's width", {reading(0, [](Code q) { return wrapped(q.centred(), signed_type(q.type)); })}},
      {"subtracting the zero point saturates in the input's width",
       {reading(0, [](Code q) { return saturate(q.centred(), bounds_of(signed_type(q.type))); })}},
      {"the result wraps around in the input's width before it is scaled",
       {before_scaling([](Unscaled y) { return wrapped(y.value, signed_type(y.input.element)); })}},
      {"the result saturates in the input's width before it is scaled",
       {before_scaling([](Unscaled y) { return saturate(y.value, bounds_of(signed_type(y.input.element))); })}},
      {"an accumulator of 8 bits saturates", {accumulator(8, Overflow::saturate)}},
      {"an accumulator of 16 bits wraps around", {accumulator(16, Overflow::wrap)}},
      {"an accumulator of 16 bits saturates", {accumulator(16, Overflow::saturate)}},
      {"an accumulator of 24 or 32 bits overflows",
       {accumulator(24, Overflow::wrap), accumulator(24, Overflow::saturate), accumulator(32, Overflow::wrap), accumulator(32, Overflow::saturate)}},
      {"the input is read with the wrong signedness", {reading(0, [](Code q) { return wrapped(q.value, other_signedness(q.type)) - q.zero; })}},
      {"the second input is read with the wrong signedness", {reading(1, [](Code q) { return wrapped(q.value, other_signedness(q.type)) - q.zero; })}},
      {"the result is clamped with the wrong signedness",
       {writing([](Code y) { return wrapped(saturate(y.value + y.zero, bounds_of(other_signedness(y.type))), y.type); })}},

      // Reductions and windows
      {"the maximum or minimum starts from zero", {starting_at(Zero::real), starting_at(Zero::code)}},
      {"maximum and minimum are confused", confused({{OpKind::reduce_max, OpKind::reduce_min}, {OpKind::maximum, OpKind::minimum}, {OpKind::arg_max, OpKind::arg_min}})},
      {"sum and mean are confused", confused({{OpKind::sum, OpKind::mean}})},
      {"a sum is confused with a maximum or minimum", confused({{OpKind::sum, OpKind::reduce_max}, {OpKind::sum, OpKind::reduce_min}})},
      {"it reduces neighbouring elements, not those along the axis", {altered(reduce_neighbours)}},
      {"padding is reduced with the data", for_each<uint8_t>({0, kFill, 0x7F, 0x80, 0xFF}, reducing_padding)},
      {"only the last block is reduced", blocks({OpKind::sum, OpKind::mean, OpKind::reduce_max, OpKind::reduce_min}, std::nullopt)},
      {"the blocks' extremes are added", blocks({OpKind::reduce_max, OpKind::reduce_min}, OpKind::sum)},
      {"partial sums are rounded and clamped to the output's type", blocks({OpKind::sum}, OpKind::sum)},
      {"the mean is a mean of the blocks' means", blocks({OpKind::mean}, OpKind::mean)},
      {"NaN is skipped, not passed on", {altered(skip_nan)}},
      {"the wrong one of equal extremes is chosen", {altered(take_other_index)}},
      {"the image's border holds the code 0, not the zero point", {border_of(Zero::code)}},
      {"the image's border counts as data", {border_of(Zero::real)}},

      // Layouts
      {"padded input is read as if dense", laid(Side::input, true)},
      {"dense input is read as if padded", laid(Side::input, false)},
      {"a padded result is stored as if dense", laid(Side::output, true)},
      {"a dense result is stored as if padded", laid(Side::output, false)},
      {"a flat loop runs over padded data, and stops short", left_out(Part::past_dense_size)},
      {"the channels past the last alignment boundary are left out", left_out(Part::channel_tail)},
      {"the elements past the last alignment boundary are left out", left_out(Part::tail)},
      {"the last row is left out", left_out(Part::last_row)},
      {"the result is never written, or is read before it is", left_out(Part::all)},
      {"the input is read before it has been loaded", {altered([](IsolatedNode& node) { std::ranges::fill(node.input().data, kFill); })}},
      {"channels first and channels last are confused", {channels_moved(Side::input), channels_moved(Side::output)}},

      // Single operators
      {"the operands are swapped", {altered(swap_operands)}},
      {"addition and subtraction are confused", confused({{OpKind::add, OpKind::sub}})},
      {"the bias is left out", {altered(drop_bias)}},
      {"the fused activation is left out", {altered(drop_activation)}},
      {"the sign of zero is taken as positive", {sign_with_zero_positive}},
      {"the sign is rescaled", {sign_rescaled}},
      {"the level is returned, not its real value", {finding_levels(returns_level)}},
      {"the zero point is left in the result", {finding_levels(keeps_zero)}},
      {"the mask is taken after clamping", {finding_levels(mask_after_clamp)}},
      {"the mask excludes the limits", {finding_levels(mask_strict)}},
      {"the mask is taken before rounding", {finding_levels(mask_unrounded)}},
  };
  // clang-format on
}

}  // namespace

std::span<const Mistake> known_mistakes() {
  static const std::vector<Mistake> mistakes = table();
  return mistakes;
}

}  // namespace tilesim::diagnosis
