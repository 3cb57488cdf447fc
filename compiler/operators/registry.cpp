#include "compiler/operators/registry.h"

#include "compiler/operators/support/context.h"
#include "isa/base/text.h"

namespace tilesim {

// Each is defined in the file of its name, or of its family.
using Lower = void(OperatorContext&);
Lower lower_abs;
Lower lower_add;
Lower lower_average_pool;
Lower lower_conv;
Lower lower_depthwise_conv;
Lower lower_dequantize;
Lower lower_fake_quantize;
Lower lower_fully_connected;
Lower lower_layer_normalization;
Lower lower_max_pool;
Lower lower_mean;
Lower lower_mul;
Lower lower_pad;
Lower lower_prelu;
Lower lower_quantize;
Lower lower_reduce_max;
Lower lower_reduce_min;
Lower lower_reshape;
Lower lower_rms_normalization;
Lower lower_sign;
Lower lower_slice;
Lower lower_softmax;
Lower lower_strided_slice;
Lower lower_sub;
Lower lower_sum;
Lower lower_transpose;

std::span<const Operator> operator_table() {
  using enum Grouping;
  constexpr Encodings kQuantized = kQuantized8 | kQuantized16;
  constexpr Encodings kPlain = kFloat | kInteger;
  constexpr Encodings kReal = kQuantized | kQuantized32 | kPerAxis | kFloat;
  constexpr Encodings kAny = kReal | kInteger;
  constexpr Encodings kUniform = kAny & ~kPerAxis;
  // clang-format off
  static constexpr auto kOperators = std::to_array<Operator>({
      // name, lowering, in TFLite, in ONNX, grouping, inputs, those that decide a shape, outputs
      {"ABS", lower_abs, kQuantized | kPlain, kAny, any, 1},
      {"ADD", lower_add, kQuantized | kPlain, kAny, activated, 2},
      {"AVERAGE_POOL_2D", lower_average_pool, kQuantized8, 0, window, 1},
      {"CONV_2D", lower_conv, kQuantized | kFloat, kQuantized | kPlain, product, 3},
      {"DEPTHWISE_CONV_2D", lower_depthwise_conv, kQuantized | kFloat, 0, none, 3},
      {"DEQUANTIZE", lower_dequantize, kReal, kAny, none, 3},
      {"FAKE_QUANTIZE", lower_fake_quantize, 0, kFloat, none, 3, 0, 2},
      {"FULLY_CONNECTED", lower_fully_connected, kQuantized | kFloat, 0, none, 3},
      {"LAYER_NORMALIZATION", lower_layer_normalization, 0, kReal, any, 3, 0, 3},
      {"MAX_POOL_2D", lower_max_pool, kQuantized8, 0, window, 1},
      {"MEAN", lower_mean, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"MUL", lower_mul, kQuantized | kPlain, kAny, activated, 2},
      {"PAD", lower_pad, kUniform, 0, none, 2, 0b10},
      {"PRELU", lower_prelu, kQuantized8 | kFloat, kReal, any, 2},
      {"QUANTIZE", lower_quantize, kQuantized | kQuantized32 | kFloat, kReal, none, 3},
      {"REDUCE_MAX", lower_reduce_max, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"REDUCE_MIN", lower_reduce_min, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"RESHAPE", lower_reshape, kAny, kUniform, moves, 2, 0b10},
      {"RMS_NORMALIZATION", lower_rms_normalization, 0, kReal, any, 2},
      {"SIGN", lower_sign, kPlain, kAny, sign, 1},
      {"SLICE", lower_slice, kUniform, 0, none, 3, 0b110},
      {"SOFTMAX", lower_softmax, kQuantized8, 0, any, 1},
      {"STRIDED_SLICE", lower_strided_slice, kUniform, kUniform, moves, 4, 0b1110},
      {"SUB", lower_sub, kQuantized | kPlain, kAny, activated, 2},
      {"SUM", lower_sum, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"TRANSPOSE", lower_transpose, kUniform, kUniform, moves, 2, 0b10},
  });
  // clang-format on
  return kOperators;
}

const Operator* find_operator(std::string_view name, Format format) {
  const auto found = std::ranges::find(operator_table(), name, &Operator::name);
  return found == operator_table().end() || found->accepted(format) == 0 ? nullptr : &*found;
}

Encodings encoding_of(const TensorType& type) {
  if (is_float(type.element)) return kFloat;
  if (type.quantization.scales.empty()) return kInteger;
  if (!type.quantization.per_tensor()) return kPerAxis;
  if (is_8_bit(type.element)) return kQuantized8;
  return type.element == DataType::int16 ? kQuantized16 : kQuantized32;
}

std::string describe(Encodings encodings) {
  constexpr std::array kNames = {"quantized 8-bit", "quantized int16", "quantized int32",
                                 "per-axis scales", "float",           "plain integer"};
  std::vector<std::string_view> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if (((encodings >> bit) & 1) != 0) names.emplace_back(kNames.at(bit));
  }
  return join(names);
}

void lower(const Operator& row, OperatorContext& op) {
  if (op.input_count() > row.most_inputs || op.output_count() > row.most_outputs) {
    throw InputError("it has {} inputs and {} outputs; accepted: up to {} and {}", op.input_count(),
                     op.output_count(), row.most_inputs, row.most_outputs);
  }
  size_t first = 0;
  while (row.decides_shape(first)) ++first;
  const TensorType& type = op.input_type(first);
  const Encodings accepted = op.is_tflite() ? row.in_tflite : row.in_onnx;
  if ((encoding_of(type) & accepted) == 0) {
    throw InputError("the input is {} ({}); accepted: {}", name_of(type.element),
                     describe(encoding_of(type)), describe(accepted));
  }
  row.lower(op);
}

}  // namespace tilesim
