// Constant scales and zero points become part of a tensor's type. Any others stay inputs.

#include "compiler/onnx/translations.h"
#include "isa/data/elements.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

Attributes layout_of(Call& call) {
  const int64_t block = call.integer("block_size", 0);
  if (block < 0) throw InputError("block_size is {}; accepted: from 0", block);
  return {.axis = call.integer("axis", 1), .block_size = block};
}

std::optional<DataType> output_dtype(Call& call) {
  const int64_t code = call.integer("output_dtype", 0);
  if (code == 0) return std::nullopt;
  return with_context("output_dtype", [&] { return element_type(code); });
}

/// Empty unless one pair, or one for each position on an axis, is known when compiling.
std::optional<Quantization> fixed_quantization(Call& call, TensorType codes, TensorId scale,
                                               std::optional<TensorId> zero,
                                               const Attributes& layout) {
  if (!is_float(call.element(scale))) {
    throw InputError("the scale is {}; accepted: float16, float32", name_of(call.element(scale)));
  }
  if (is_float(codes.element) || codes.element == int64 || codes.element == boolean ||
      (zero && call.element(*zero) != codes.element)) {
    throw InputError(
        "the codes are {}{}; accepted: one integer type of 8 to 32 bits", name_of(codes.element),
        zero ? fmt::format(" and the zero point {}", name_of(call.element(*zero))) : "");
  }
  const std::optional<ByteView> scales = call.values().try_fold(scale);
  const std::optional<ByteView> zeros = zero ? call.values().try_fold(*zero) : ByteView();
  if (!scales) return std::nullopt;

  const std::string place =
      fmt::format("tensor '{}'", printable(call.values().graph().tensors[scale].name));
  Quantization& result = codes.quantization;
  result.scales = decode_floats(call.element(scale), *scales);
  result.zero_points.assign(result.scales.size(), 0);
  if (!zeros || layout.block_size != 0) {
    const Dims list = {std::ssize(result.scales)};
    with_context(place, [&] { check_quantization({codes.element, list, result}); });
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
  with_context(place, [&] { check_quantization(codes); });
  return result;
}

}  // namespace

TensorId dequantized(Call& call, TensorId codes, TensorId scale, std::optional<TensorId> zero,
                     const Attributes& layout, DataType result) {
  const TensorType reals{result, call.shape(codes)};
  const auto fixed = fixed_quantization(call, call.type(codes), scale, zero, layout);
  if (!fixed) return call.add("DEQUANTIZE", {codes, scale, zero}, reals, layout);
  return call.add("DEQUANTIZE", {call.values().relabelled(codes, *fixed)}, reals);
}

TensorId quantized(Call& call, TensorId reals, TensorId scale, std::optional<TensorId> zero,
                   const Attributes& layout, DataType result) {
  if (call.element(reals) == int32) reals = call.cast(reals, float32);
  TensorType codes{result, call.shape(reals)};
  const auto fixed = fixed_quantization(call, codes, scale, zero, layout);
  if (!fixed) return call.add("QUANTIZE", {reals, scale, zero}, codes, layout);
  codes.quantization = *fixed;
  return call.add("QUANTIZE", {reals}, codes);
}

void quantize_linear(Call& call, const Translation& /*row*/) {
  call.without_effect({"saturate"});  // on any type but an 8-bit float
  if (const int64_t precision = call.integer("precision", 0); precision > 1 || precision < 0) {
    throw InputError("precision is {}; accepted: 0, or 1 (float32)", precision);
  }
  const TensorId x = call.input(0);
  const TensorId scale = call.input(1);
  const std::optional<TensorId> zero = call.optional_input(2);
  const DataType result = output_dtype(call).value_or(zero ? call.element(*zero) : uint8);
  call.set_result(quantized(call, x, scale, zero, layout_of(call), result));
}

void dequantize_linear(Call& call, const Translation& /*row*/) {
  const TensorId codes = call.input(0);
  const TensorId scale = call.input(1);
  const std::optional<TensorId> zero = call.optional_input(2);
  const DataType result = output_dtype(call).value_or(call.element(scale));
  call.set_result(dequantized(call, codes, scale, zero, layout_of(call), result));
}

/// The range is that of the data, widened to hold 0, in 255 steps.
void dynamic_quantize_linear(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Ints axes = axes_from(0, call.shape(x).size());
  const TensorId low = call.elementwise("CLAMP", {call.reduced("REDUCE_MIN", x, axes, false)},
                                        {.activation = {.max = 0}});
  const TensorId high = call.elementwise("CLAMP", {call.reduced("REDUCE_MAX", x, axes, false)},
                                         {.activation = {.min = 0}});
  const TensorId scale =
      call.elementwise("DIV", {call.elementwise("SUB", {high, low}), call.scalar(255, float32)});
  const TensorId zero = call.add(row.becomes, {call.elementwise("NEG", {low}), scale}, {uint8});
  call.set_result(call.add(row.becomes, {x, scale, zero}, {uint8, call.shape(x)}));
  call.set_result(scale, 1);
  call.set_result(zero, 2);
}

void fake_quantize(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Attributes attributes{
      .axis = call.required_integer("axis"),
      .levels = {call.required_integer("quant_min"), call.required_integer("quant_max")}};
  const std::vector<TensorId> results =
      call.add(row.becomes, {x, call.input(1), call.input(2)},
               {call.type(x), {boolean, call.shape(x)}}, attributes);
  call.set_result(results[0]);
  if (call.wants_output(1)) call.set_result(results[1], 1);
}

}  // namespace tilesim::onnx
