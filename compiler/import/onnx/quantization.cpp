// Constant scales and zero points become part of a tensor's type. Any others stay inputs.

#include "compiler/import/onnx/translations.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"
#include "isa/types/type_set.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

QuantizeAttributes layout_of(Call& call) {
  const int64_t block = call.integer("block_size", 0);
  if (block < 0) throw InputError("block_size is {}; accepted: from 0", block);
  return {.axis = call.integer("axis", 1), .block_size = block};
}

std::optional<DataType> output_dtype(Call& call) {
  const int64_t code = call.integer("output_dtype", 0);
  if (code == 0) return std::nullopt;
  return with_context("output_dtype", [&] { return element_type(code); });
}

enum class ZeroScale : uint8_t { refused, accepted };

bool has_zero_scale(const Quantization& quantization) {
  return std::ranges::count(quantization.scales, 0.0F) != 0;
}

/// Empty unless the codes are integers, and one pair, or one for each position on an axis, is known
/// when compiling.
std::optional<Quantization> fixed_quantization(Call& call, TensorType codes, TensorId scale,
                                               std::optional<TensorId> zero,
                                               const QuantizeAttributes& layout,
                                               ZeroScale zero_scale) {
  require_type("the scale", call.element(scale), kWideFloatTypes | TypeSet{float8e8m0});
  if (kWideFloatTypes.contains(codes.element) || codes.element == int64 ||
      codes.element == boolean || (zero && call.element(*zero) != codes.element)) {
    throw InputError(
        "the codes are {}{}; accepted: one type, of integers up to 32 bits or floats up to 8",
        name_of(codes.element),
        zero ? fmt::format(" and the zero point {}", name_of(call.element(*zero))) : "");
  }
  const std::optional<ByteView> scales = call.values().try_fold(scale);
  const std::optional<ByteView> zeros = zero ? call.values().try_fold(*zero) : ByteView();
  if (!scales || is_float(codes.element)) return std::nullopt;

  const auto check = [&](TensorType type) {
    if (zero_scale == ZeroScale::accepted)
      std::ranges::replace(type.quantization.scales, 0.0F, 1.0F);
    with_context(fmt::format("tensor '{}'", printable(call.graph().tensors[scale].name)),
                 [&] { check_quantization(type); });
  };
  Quantization& result = codes.quantization;
  result.scales = decode_floats(call.element(scale), *scales);
  result.zero_points.assign(result.scales.size(), 0);
  if (!zeros || layout.block_size != 0) {
    check({codes.element, {std::ssize(result.scales)}, result});
    return std::nullopt;
  }
  if (zero) result.zero_points = decode_integers(codes.element, *zeros);
  if (result.zero_points.size() == 1)
    result.zero_points.resize(result.scales.size(), result.zero_points[0]);
  if (!result.per_tensor()) {
    if (call.shape(scale).size() != 1 || result.scales.empty()) {
      throw InputError("the scale has shape {}; accepted: a scalar or a list",
                       bracketed(call.shape(scale)));
    }
    result.axis = static_cast<int64_t>(checked_axis(layout.axis, codes.shape));
  }
  check(codes);
  return result;
}

/// The same real numbers, as a constant whose scales are all above 0: a dead channel holds its zero
/// point instead. So such weights still go to the matrix unit as integers.
TensorId without_zero_scales(Call& call, TensorId codes, ByteView data, Quantization quantization) {
  Graph& graph = call.graph();
  TensorType type = call.type(codes);
  const size_t channels = quantization.scales.size();
  const size_t pitch =
      channels == 1 ? 1 : type.shape.part(quantization.axis + 1, type.shape.size()).product();
  Ints values = decode_integers(type.element, data);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / pitch % channels;
    if (quantization.scales[channel] == 0) values[i] = quantization.zero_points[channel];
  }
  Bytes bytes(data.size());
  encode_integers(type.element, values, bytes);
  const float largest = std::ranges::max(quantization.scales);
  std::ranges::replace(quantization.scales, 0.0F, largest > 0 ? largest : 1.0F);
  type.quantization = std::move(quantization);
  return graph.add(
      {graph.tensors[codes].name, graph.tensors[codes].id, type, graph.keep(std::move(bytes))});
}

/// From opset 23 the division has the scale's type, unless `precision` names another. Before that,
/// onnxruntime divides in float32 and the specification does not say.
DataType division_type(Call& call, TensorId scale) {
  const int64_t code = call.integer("precision", 0);
  if (code == 0) return call.opset() >= 23 ? call.element(scale) : float32;
  const DataType type = with_context("precision", [&] { return element_type(code); });
  require_type("precision", type, kWideFloatTypes);
  return type;
}

}  // namespace

TensorId dequantized(Call& call, TensorId codes, TensorId scale, std::optional<TensorId> zero,
                     const QuantizeAttributes& layout, DataType result) {
  const TensorType reals{result, call.shape(codes)};
  const auto fixed =
      fixed_quantization(call, call.type(codes), scale, zero, layout, ZeroScale::accepted);
  if (fixed && !has_zero_scale(*fixed)) {
    return call.add(OpKind::dequantize, {call.values().relabelled(codes, *fixed)}, reals);
  }
  const std::optional<ByteView> data = fixed ? call.values().try_fold(codes) : std::nullopt;
  if (!fixed || !data) return call.add(OpKind::dequantize, {codes, scale, zero}, reals, layout);
  return call.add(OpKind::dequantize, {without_zero_scales(call, codes, *data, *fixed)}, reals);
}

TensorId quantized(Call& call, TensorId reals, TensorId scale, std::optional<TensorId> zero,
                   const QuantizeAttributes& layout, DataType result) {
  if (call.element(reals) == int32) reals = call.cast(reals, float32);
  TensorType codes{result, call.shape(reals)};
  const auto fixed = fixed_quantization(call, codes, scale, zero, layout, ZeroScale::refused);
  if (!fixed) {  // two narrow floats would divide in their own type
    if (call.element(reals) != float32) scale = call.cast(scale, float32);
    return call.add(OpKind::quantize, {reals, scale, zero}, codes, layout);
  }
  codes.quantization = *fixed;
  return call.add(OpKind::quantize, {reals}, codes);
}

Activation saturation(Call& call, DataType result) {
  if (!call.flag("saturate", true) || !is_float(result) || bits_of(result) != 8) return {};
  const auto largest = static_cast<float>(limits_of(result).largest());
  return {-largest, largest};
}

void quantize_linear(Call& call, const Translation& /*row*/) {
  const TensorId x = call.input(0);
  const TensorId scale = call.input(1);
  const std::optional<TensorId> zero = call.optional_input(2);
  const DataType result = output_dtype(call).value_or(zero ? call.element(*zero) : uint8);
  const QuantizeAttributes layout = layout_of(call);
  const Activation limits = saturation(call, result);
  const DataType precision = division_type(call, scale);
  if (size_of(precision) != 2) {
    return call.set_result(call.within(limits, quantized(call, x, scale, zero, layout, result)));
  }
  TensorType codes{result, call.shape(x)};
  codes.quantization = fixed_quantization(call, codes, scale, zero, layout, ZeroScale::refused)
                           .value_or(Quantization());
  const NodeInputs inputs = {call.cast(x, precision), call.cast(scale, precision), zero};
  call.set_result(call.within(limits, call.add(OpKind::quantize, inputs, codes, layout)));
}

void dequantize_linear(Call& call, const Translation& /*row*/) {
  const TensorId codes = call.input(0);
  const TensorId scale = call.input(1);
  const std::optional<TensorId> zero = call.optional_input(2);
  const DataType result = output_dtype(call).value_or(call.element(scale));
  call.set_result(dequantized(call, codes, scale, zero, layout_of(call), result));
}

/// The range is that of the data, widened to hold 0, in 255 steps. An empty one has scale 1.
std::array<TensorId, 3> dynamically_quantized(Call& call, TensorId x) {
  const Ints axes = axes_from(0, call.shape(x).size());
  const TensorId low = call.clamped(call.reduced(OpKind::reduce_min, x, axes, false), {.max = 0});
  const TensorId high = call.clamped(call.reduced(OpKind::reduce_max, x, axes, false), {.min = 0});
  const TensorId step =
      call.apply(OpKind::div, {call.apply(OpKind::sub, {high, low}), call.scalar(255, float32)});
  const TensorId empty = call.add(OpKind::equal, {high, low}, {boolean});
  const TensorId scale =
      call.add(OpKind::select_v2, {empty, call.scalar(1, float32), step}, {float32});
  const TensorId zero =
      call.add(OpKind::quantize, {call.apply(OpKind::neg, {low}), scale}, {uint8});
  return {call.add(OpKind::quantize, {x, scale, zero}, {uint8, call.shape(x)}), scale, zero};
}

void dynamic_quantize_linear(Call& call, const Translation& /*row*/) {
  for (size_t i = 0; const TensorId id : dynamically_quantized(call, call.input(0)))
    call.set_result(id, i++);
}

void fake_quantize(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const FakeQuantizeAttributes attributes{
      .axis = call.required_integer("axis"),
      .levels = {call.required_integer("quant_min"), call.required_integer("quant_max")}};
  const std::vector<TensorId> results =
      call.infer(row.becomes, {x, call.input(1), call.input(2)},
                 std::vector<TensorType>{call.type(x), {boolean}}, attributes);
  call.set_result(results[0]);
  if (call.wants_output(1)) call.set_result(results[1], 1);
}

}  // namespace tilesim::onnx
