#include "compiler/ops/registry.h"

#include "compiler/ops/support/context.h"
#include "isa/base/text.h"

namespace tilesim {

// Each is defined in the file of its name, or of its family.
using Lower = void(OperatorContext&);
Lower lower_abs, lower_add, lower_arg_max, lower_arg_min, lower_average_pool, lower_batch_matmul,
    lower_batch_to_space, lower_broadcast_to, lower_cast, lower_ceil, lower_clamp,
    lower_concatenation, lower_conv, lower_depth_to_space, lower_depthwise_conv, lower_dequantize,
    lower_div, lower_elu, lower_equal, lower_erf, lower_exp, lower_expand_dims, lower_fake_quantize,
    lower_floor, lower_floor_div, lower_floor_mod, lower_fully_connected, lower_gather,
    lower_gather_nd, lower_gelu, lower_greater, lower_greater_equal, lower_hard_sigmoid,
    lower_hard_swish, lower_l2_normalization, lower_layer_normalization, lower_leaky_relu,
    lower_less, lower_less_equal, lower_log, lower_log_softmax, lower_logical_and,
    lower_logical_not, lower_logical_or, lower_logistic, lower_lstm, lower_max_pool, lower_maximum,
    lower_mean, lower_minimum, lower_mul, lower_neg, lower_not_equal, lower_pack, lower_pad,
    lower_pow, lower_prelu, lower_quantize, lower_reduce_max, lower_reduce_min, lower_reshape,
    lower_resize_bilinear, lower_resize_nearest, lower_reverse, lower_rms_normalization,
    lower_round, lower_rsqrt, lower_select, lower_select_v2, lower_sign, lower_slice, lower_softmax,
    lower_space_to_batch, lower_space_to_depth, lower_split, lower_split_v, lower_sqrt,
    lower_square, lower_squared_difference, lower_squeeze, lower_strided_slice, lower_sub,
    lower_sum, lower_tanh, lower_tile, lower_transpose, lower_transpose_conv, lower_unpack;

std::span<const Operator> operator_table() {
  using enum Grouping;
  constexpr Encodings kQuantized = kQuantized8 | kQuantized16;
  constexpr Encodings kPlain = kFloat | kInteger;
  constexpr Encodings kReal = kQuantized | kQuantized32 | kPerAxis | kFloat;
  constexpr Encodings kAny = kReal | kInteger;
  constexpr Encodings kUniform = kAny & ~kPerAxis;
  constexpr size_t kMany = SIZE_MAX;
  // clang-format off
  static constexpr auto kOperators = std::to_array<Operator>({
      // name, lowering, in TFLite, in ONNX, grouping, inputs, those that decide a shape, outputs
      {"ABS", lower_abs, kQuantized | kPlain, kAny, any, 1},
      {"ADD", lower_add, kQuantized | kPlain, kAny, activated, 2},
      {"ARG_MAX", lower_arg_max, kQuantized | kPlain, kAny, reads, 2, 0b10},
      {"ARG_MIN", lower_arg_min, kQuantized | kPlain, kAny, reads, 2, 0b10},
      {"AVERAGE_POOL_2D", lower_average_pool, kQuantized | kFloat, kQuantized | kFloat, window, 1},
      {"BATCH_MATMUL", lower_batch_matmul, kQuantized | kPlain, kQuantized | kPlain, product, 3},
      {"BATCH_TO_SPACE_ND", lower_batch_to_space, kUniform, 0, none, 3, 0b110},
      {"BROADCAST_TO", lower_broadcast_to, kUniform, kUniform, moves, 2, 0b10},
      {"CAST", lower_cast, kAny, kPlain, none, 1},
      {"CEIL", lower_ceil, kFloat, kReal, any, 1},
      {"CLAMP", lower_clamp, 0, kAny, any, 1},
      {"CONCATENATION", lower_concatenation, kUniform, kUniform, any, kMany},
      {"CONV_2D", lower_conv, kQuantized | kFloat, kQuantized | kPlain, product, 3},
      {"DEPTHWISE_CONV_2D", lower_depthwise_conv, kQuantized | kFloat, 0, product, 3},
      {"DEPTH_TO_SPACE", lower_depth_to_space, kUniform, 0, none, 1},
      {"DEQUANTIZE", lower_dequantize, kReal, kAny, none, 3},
      {"DIV", lower_div, kQuantized8 | kPlain, kAny, activated, 2},
      {"ELU", lower_elu, kQuantized8 | kFloat, kReal, any, 1},
      {"EQUAL", lower_equal, kQuantized | kPlain, kAny, reads, 2},
      {"ERF", lower_erf, 0, kReal, any, 1},
      {"EXP", lower_exp, kQuantized | kFloat, kReal, any, 1},
      {"EXPAND_DIMS", lower_expand_dims, kUniform, 0, none, 2, 0b10},
      {"FAKE_QUANTIZE", lower_fake_quantize, 0, kFloat, none, 3, 0, 2},
      {"FLOOR", lower_floor, kFloat, kReal, any, 1},
      {"FLOOR_DIV", lower_floor_div, kPlain, 0, none, 2},
      {"FLOOR_MOD", lower_floor_mod, kPlain, kInteger, none, 2},
      {"FULLY_CONNECTED", lower_fully_connected, kQuantized | kFloat, 0, product, 3},
      {"GATHER", lower_gather, kUniform, kUniform, moves, 2},
      {"GATHER_ND", lower_gather_nd, kUniform, 0, none, 2},
      {"GELU", lower_gelu, kQuantized8 | kFloat, kReal, any, 1},
      {"GREATER", lower_greater, kQuantized8 | kPlain, kAny, reads, 2},
      {"GREATER_EQUAL", lower_greater_equal, kQuantized | kPlain, kAny, reads, 2},
      {"HARD_SIGMOID", lower_hard_sigmoid, 0, kReal, any, 1},
      {"HARD_SWISH", lower_hard_swish, kQuantized8 | kFloat, kReal, any, 1},
      {"L2_NORMALIZATION", lower_l2_normalization, kQuantized8 | kFloat, 0, none, 1},
      {"LAYER_NORMALIZATION", lower_layer_normalization, 0, kReal, any, 3, 0, 3},
      {"LEAKY_RELU", lower_leaky_relu, kQuantized | kFloat, kReal, any, 1},
      {"LESS", lower_less, kQuantized | kPlain, kAny, reads, 2},
      {"LESS_EQUAL", lower_less_equal, kQuantized8 | kPlain, kAny, reads, 2},
      {"LOG", lower_log, kQuantized | kFloat, kReal, any, 1},
      {"LOGICAL_AND", lower_logical_and, kInteger, kInteger, none, 2},
      {"LOGICAL_NOT", lower_logical_not, kInteger, kInteger, none, 1},
      {"LOGICAL_OR", lower_logical_or, kInteger, kInteger, none, 2},
      {"LOGISTIC", lower_logistic, kQuantized | kFloat, kReal, any, 1},
      {"LOG_SOFTMAX", lower_log_softmax, kQuantized8 | kFloat, kReal, any, 1},
      {"MAXIMUM", lower_maximum, kQuantized | kPlain, kAny, any, 2},
      {"MAX_POOL_2D", lower_max_pool, kQuantized | kFloat, kQuantized | kPlain, moves, 1, 0, 2},
      {"MEAN", lower_mean, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"MINIMUM", lower_minimum, kQuantized | kPlain, kAny, any, 2},
      {"MIRROR_PAD", lower_pad, kUniform, 0, none, 2, 0b10},
      {"MUL", lower_mul, kQuantized | kPlain, kAny, activated, 2},
      {"NEG", lower_neg, kPlain, kAny, any, 1},
      {"NOT_EQUAL", lower_not_equal, kQuantized8 | kPlain, kAny, reads, 2},
      {"PACK", lower_pack, kUniform, 0, none, kMany},
      {"PAD", lower_pad, kUniform, kUniform, moves, 3, 0b10},
      {"PADV2", lower_pad, kUniform, 0, none, 3, 0b10},
      {"POW", lower_pow, kFloat, kReal, any, 2},
      {"PRELU", lower_prelu, kQuantized8 | kFloat, kReal, any, 2},
      {"QUANTIZE", lower_quantize, kQuantized | kQuantized32 | kFloat, kReal, none, 3},
      {"REDUCE_MAX", lower_reduce_max, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"REDUCE_MIN", lower_reduce_min, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"RELU", lower_clamp, kQuantized | kFloat, 0, none, 1},
      {"RELU6", lower_clamp, kQuantized | kFloat, 0, none, 1},
      {"RELU_0_TO_1", lower_clamp, kQuantized | kFloat, 0, none, 1},
      {"RELU_N1_TO_1", lower_clamp, kQuantized | kFloat, 0, none, 1},
      {"RESHAPE", lower_reshape, kAny, kUniform, moves, 2, 0b10},
      {"RESIZE_BILINEAR", lower_resize_bilinear, kQuantized | kFloat, kQuantized | kFloat, any, 2, 0b10},
      {"RESIZE_NEAREST_NEIGHBOR", lower_resize_nearest, kUniform, kUniform, moves, 2, 0b10},
      {"REVERSE_V2", lower_reverse, kUniform, 0, none, 2, 0b10},
      {"RMS_NORMALIZATION", lower_rms_normalization, 0, kReal, any, 2},
      {"ROUND", lower_round, kFloat, kReal, any, 1},
      {"RSQRT", lower_rsqrt, kQuantized | kFloat, 0, none, 1},
      {"SELECT", lower_select, kInteger, 0, none, 3},
      {"SELECT_V2", lower_select_v2, kInteger, kInteger, any, 3},
      {"SIGN", lower_sign, kPlain, kAny, sign, 1},
      {"SLICE", lower_slice, kUniform, 0, none, 3, 0b110},
      {"SOFTMAX", lower_softmax, kQuantized | kFloat, kReal, any, 1},
      {"SPACE_TO_BATCH_ND", lower_space_to_batch, kUniform, 0, none, 3, 0b110},
      {"SPACE_TO_DEPTH", lower_space_to_depth, kUniform, 0, none, 1},
      {"SPLIT", lower_split, kUniform, 0, none, 2, 0b1, kMany},
      {"SPLIT_V", lower_split_v, kUniform, 0, none, 3, 0b110, kMany},
      {"SQRT", lower_sqrt, kFloat, kReal, any, 1},
      {"SQUARE", lower_square, kFloat, 0, none, 1},
      {"SQUARED_DIFFERENCE", lower_squared_difference, kQuantized8 | kPlain, 0, none, 2},
      {"SQUEEZE", lower_squeeze, kUniform, 0, none, 1},
      {"STRIDED_SLICE", lower_strided_slice, kUniform, kUniform, moves, 4, 0b1110},
      {"SUB", lower_sub, kQuantized | kPlain, kAny, activated, 2},
      {"SUM", lower_sum, kQuantized | kPlain, kAny, any, 2, 0b10},
      {"TANH", lower_tanh, kQuantized | kFloat, kReal, any, 1},
      {"TILE", lower_tile, kUniform, kUniform, moves, 2, 0b10},
      {"TRANSPOSE", lower_transpose, kUniform, kAny, moves, 2, 0b10},
      {"TRANSPOSE_CONV", lower_transpose_conv, kQuantized | kFloat, kQuantized | kFloat, product, 4, 0b1000},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", lower_lstm, kQuantized8 | kFloat, 0, none, 25},
      {"UNPACK", lower_unpack, kUniform, 0, none, 1, 0, kMany},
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
  if (type.element == DataType::int64 && !type.quantization.scales.empty()) {
    throw InputError("the input is int64 with a scale; accepted: codes of up to 32 bits");
  }
  const Encodings accepted = op.is_tflite() ? row.in_tflite : row.in_onnx;
  if ((encoding_of(type) & accepted) == 0) {
    throw InputError("the input is {} ({}); accepted: {}", name_of(type.element),
                     describe(encoding_of(type)), describe(accepted));
  }
  row.lower(op);
}

}  // namespace tilesim
