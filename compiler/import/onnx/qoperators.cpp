// Operators that take codes together with their scales and zero points. Each is its float operator
// between DequantizeLinear and QuantizeLinear, which a later pass makes one again.

#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

/// The scale and the zero point at inputs `first` and `first + 1`.
struct Encoding {
  Encoding(Call& call, size_t first)
      : scale(call.input(first)), zero(call.optional_input(first + 1)) {}

  TensorId scale;
  std::optional<TensorId> zero;
};

/// The codes at input `first`, with their encoding after them.
TensorId real_input(Call& call, size_t first, int64_t axis = 0) {
  const TensorId codes = call.input(first);
  const Encoding encoding(call, first + 1);
  return dequantized(call, codes, encoding.scale, encoding.zero, {.axis = axis});
}

void run_as(Call& call, std::string_view op, NodeInputs inputs, int64_t opset) {
  call.read_as(std::move(inputs), opset);
  const Translation& row = *find_translation(op);
  row.translate(call, row);
}

/// Without a zero point, the codes have the type of the first input's.
void quantize_result(Call& call, const Encoding& encoding, DataType fallback) {
  const DataType type = encoding.zero ? call.element(*encoding.zero) : fallback;
  call.set_result(quantized(call, call.result(), encoding.scale, encoding.zero, {}, type));
}

/// A list as one number for each position on the axis that has `after` axes behind it.
TensorId along(Call& call, TensorId list, size_t after) {
  const Dims shape = call.shape(list);
  if (shape.product() == 1) return call.reshaped(list, {});
  return shape.size() == 1 ? call.reshaped(list, shape.followed_by(Dims::filled(after, 1))) : list;
}

bool is_zero(Call& call, std::optional<TensorId> id) {
  const std::optional<ByteView> value = id ? call.values().try_fold(*id) : ByteView();
  return value && std::ranges::count(*value, 0) == std::ssize(*value);
}

/// Codes less their zero point, which takes one more bit.
TensorId centred(Call& call, TensorId codes, std::optional<TensorId> zero, size_t after) {
  if (!is_8_bit(call.element(codes))) {
    throw InputError("an input is {}; accepted: int8, uint8", name_of(call.element(codes)));
  }
  if (is_zero(call, zero)) return codes;
  return call.add(OpKind::sub,
                  {call.cast(codes, int16), call.cast(along(call, *zero, after), int16)},
                  {int16, call.shape(codes)});
}

/// The int32 sums of centred products.
TensorId sum_codes(Call& call, bool convolves, TensorId a, std::optional<TensorId> a_zero,
                   TensorId b, std::optional<TensorId> b_zero) {
  for (const auto& [codes, zero] : {std::pair{a, a_zero}, {b, b_zero}}) {
    if (!zero || call.element(*zero) == call.element(codes)) continue;
    throw InputError("a zero point is {}; accepted: {}, as its codes", name_of(call.element(*zero)),
                     name_of(call.element(codes)));
  }
  if (convolves && a_zero && call.shape(*a_zero).product() != 1) {
    throw InputError("the input's zero point has shape {}; accepted: a scalar",
                     bracketed(call.shape(*a_zero)));
  }
  const size_t rank = call.shape(b).size();
  b = centred(call, b, b_zero, convolves && rank > 0 ? rank - 1 : 0);
  // (a - z) b = a b - z sum(b) keeps the product at 8 bits. Padding would make the sums differ.
  const bool corrects =
      !convolves && rank >= 2 && call.shape(a).size() >= 2 && !is_zero(call, a_zero);
  a = centred(call, a, corrects ? std::nullopt : a_zero,
              convolves || call.shape(a).size() < 2 ? 0 : 1);
  run_as(call, convolves ? "Conv" : "MatMul", {a, b}, call.opset());
  if (!corrects) return call.result();
  const TensorId columns = call.reduced(OpKind::sum, call.cast(b, int32), {-2}, true);
  const TensorId excess =
      call.apply(OpKind::mul, {columns, call.cast(along(call, *a_zero, 1), int32)});
  return call.add(OpKind::sub, {call.result(), excess}, call.type(call.result()));
}

/// The real product of the codes at inputs 0 and 1. `a` is the first, with its scale and zero
/// point.
void scale_product(Call& call, const NodeInputs& a, TensorId scale, std::optional<TensorId> zero,
                   std::optional<TensorId> bias) {
  const DataType element = call.element(scale);
  const TensorId sums =
      call.cast(sum_codes(call, false, *a[0], a[2], call.input(1), zero), float32);
  const TensorId step = call.infer(OpKind::mul, {a[1], scale}, {float32});
  const TensorId real =
      call.add(OpKind::mul, {sums, step}, {bias ? float32 : element, call.shape(sums)});
  call.set_result(bias ? call.add(OpKind::add, {real, bias}, {element, call.shape(sums)}) : real);
}

/// An int32 bias counts in steps of the two scales' product.
std::optional<TensorId> real_bias(Call& call, size_t i, size_t a_scale, size_t b_scale) {
  if (!call.has_input(i)) return std::nullopt;
  const TensorId a = call.cast(along(call, call.input(a_scale), 0), float32);
  const TensorId step = call.apply(OpKind::mul, {a, call.cast(call.input(b_scale), float32)});
  return dequantized(call, call.input(i), step, std::nullopt, {.axis = -1});
}

}  // namespace

void integer_product(Call& call, const Translation& row) {
  const NodeInputs in = {call.input(0), call.input(1), call.optional_input(2),
                         call.optional_input(3)};
  call.set_result(sum_codes(call, row.becomes == OpKind::conv_2d, *in[0], in[2], *in[1], in[3]));
}

void dynamic_quantize_matmul(Call& call, const Translation& /*row*/) {
  const std::array a = dynamically_quantized(call, call.input(0));
  scale_product(call, {a.begin(), a.end()}, call.input(2), call.optional_input(3),
                call.optional_input(4));
}

void matmul_integer_to_float(Call& call, const Translation& /*row*/) {
  scale_product(call, {call.input(0), call.input(2), call.optional_input(4)}, call.input(3),
                call.optional_input(5), call.optional_input(6));
}

void qlinear_product(Call& call, const Translation& row) {
  const bool convolves = row.becomes == OpKind::conv_2d;
  const TensorId a = call.input(0);
  const TensorId b = call.input(3);
  const Encoding left(call, 1);
  const Encoding right(call, 4);
  const Encoding result(call, 6);
  const auto is_fixed = [&](const Encoding& encoding, int64_t most_scales) {
    const Dims scales = call.shape(encoding.scale);
    return scales.size() <= 1 && scales.product() <= most_scales &&
           call.values().try_fold(encoding.scale) &&
           (!encoding.zero || call.values().try_fold(*encoding.zero));
  };
  if (is_fixed(left, 1) && is_fixed(right, INT64_MAX) && is_fixed(result, 1)) {
    run_as(call, convolves ? "Conv" : "MatMul",
           {real_input(call, 0), real_input(call, 3, convolves ? 0 : -1), real_bias(call, 8, 1, 4)},
           call.opset());
    return quantize_result(call, result, call.element(a));
  }

  // With scales that are data, the sums are exact and the one factor is a float32.
  const std::optional<TensorId> bias = convolves ? call.optional_input(8) : std::nullopt;
  TensorId sums = sum_codes(call, convolves, a, left.zero, b, right.zero);
  const size_t after_channels = convolves ? call.shape(sums).size() - 2 : 0;
  if (bias)
    sums = call.add(OpKind::add, {sums, along(call, *bias, after_channels)}, call.type(sums));
  const auto scale = [&](const Encoding& of, size_t after) {
    return call.cast(along(call, of.scale, after), float32);
  };
  const TensorId step = call.apply(OpKind::mul, {scale(left, 1), scale(right, after_channels)});
  const TensorId factor = call.apply(OpKind::div, {step, scale(result, 1)});
  call.set_result(
      call.add(OpKind::mul, {call.cast(sums, float32), factor}, {float32, call.shape(sums)}));
  Encoding steps = result;
  steps.scale = call.scalar(1, float32);
  quantize_result(call, steps, call.element(a));
}

void qlinear_unary(Call& call, const Translation& row) {
  const std::string_view op = row.name.substr(std::string_view("com.microsoft.QLinear").size());
  const DataType codes = call.element(call.input(0));
  const Encoding result(call, 3);
  if (op.ends_with("Pool")) call.require_default("channels_last", 0);
  const int64_t opset = op == "Softmax" ? call.required_integer("opset") : call.opset();
  run_as(call, op, {real_input(call, 0)}, opset);
  quantize_result(call, result, codes);
}

void qlinear_binary(Call& call, const Translation& row) {
  const DataType codes = call.element(call.input(0));
  const Encoding result(call, 6);
  call.set_result(call.apply(row.becomes, {real_input(call, 0), real_input(call, 3)}));
  quantize_result(call, result, codes);
}

void qlinear_concat(Call& call, const Translation& /*row*/) {
  const DataType codes = call.element(call.input(2));
  const Encoding result(call, 0);
  NodeInputs inputs;
  for (size_t i = 2; i < call.input_count(); i += 3) inputs.emplace_back(real_input(call, i));
  run_as(call, "Concat", inputs, call.opset());
  quantize_result(call, result, codes);
}

/// Its bias is inside the factor alpha. Without a scale for it, the result is a float.
void qgemm(Call& call, const Translation& /*row*/) {
  const DataType codes = call.element(call.input(0));
  const std::optional<Encoding> result =
      call.has_input(7) ? std::optional(Encoding(call, 7)) : std::nullopt;
  NodeInputs inputs = {real_input(call, 0), real_input(call, 3, call.flag("transB") ? 0 : 1),
                       real_bias(call, 6, 1, 4)};
  if (const float alpha = call.real("alpha", 1); alpha != 1 && inputs[2]) {
    inputs[2] = call.apply(OpKind::mul, {*inputs[2], call.scalar(alpha, float32)});
  }
  run_as(call, "Gemm", inputs, call.opset());
  if (result) quantize_result(call, *result, codes);
}

}  // namespace tilesim::onnx
