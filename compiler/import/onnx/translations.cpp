#include "compiler/import/onnx/translations.h"

#include "compiler/import/onnx/formulas.h"

namespace tilesim::onnx {

namespace {

std::vector<Translation> all_translations() {
  constexpr std::string_view kWindows =
      "Three spatial axes, and a window larger than the padded image";
  // clang-format off
  std::vector<Translation> table = {
      {"ArgMax", arg_extreme, OpKind::arg_max},
      {"ArgMin", arg_extreme, OpKind::arg_min},
      {"Attention", standard_attention, OpKind::softmax, kFloat},
      {"AveragePool", average_pool, OpKind::average_pool_2d, kEveryEncoding, kWindows},
      {"BatchNormalization", batch_normalization, OpKind::mul, kReal, "Training mode"},
      {"Cast", cast, OpKind::cast, kEveryEncoding, "`float8e8m0` as the result"},
      {"CastLike", cast_like, OpKind::cast},
      {"CausalConvWithState", causal_conv, OpKind::conv_2d, kFloat},
      {"CenterCropPad", center_crop_pad, OpKind::pad},
      {"Clip", clip, OpKind::clamp},
      {"Concat", concat, OpKind::concatenation},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape, OpKind::broadcast_to},
      {"Conv", conv, OpKind::conv_2d, kReal, kWindows},
      {"ConvInteger", integer_product, OpKind::conv_2d, kInteger, kWindows},
      {"ConvTranspose", conv_transpose, OpKind::transpose_conv, kEveryEncoding, "Three spatial axes"},
      {"CumProd", cumulative, OpKind::mul, kPlain},
      {"CumSum", cumulative, OpKind::add, kPlain},
      {"DepthToSpace", depth_to_space, OpKind::reshape},
      {"DequantizeLinear", dequantize_linear, OpKind::dequantize},
      {"Dropout", dropout, OpKind::reshape, kEveryEncoding, "Training mode"},
      {"DynamicQuantizeLinear", dynamic_quantize_linear, OpKind::quantize, kFloat},
      {"Einsum", einsum, OpKind::batch_matmul, kPlain},
      {"Elu", with_alpha, OpKind::elu},
      {"Equal", comparison, OpKind::equal},
      {"Expand", expand, OpKind::broadcast_to},
      {"EyeLike", eye_like, OpKind::select_v2, kPlain},
      {"Flatten", flatten, OpKind::reshape},
      {"GRU", gru, OpKind::batch_matmul, kFloat},
      {"Gather", gather, OpKind::gather},
      {"GatherElements", gather_by_element, OpKind::gather},
      {"GatherND", gather_by_coordinates, OpKind::gather_nd, kPlain},
      {"GeGLU", gated_unit, OpKind::gelu, kFloat},
      {"Gelu", gelu, OpKind::gelu},
      {"Gemm", gemm, OpKind::batch_matmul, kReal},
      {"GlobalAveragePool", global_pool, OpKind::mean},
      {"GlobalLpPool", global_lp_pool, OpKind::sum, kFloat},
      {"GlobalMaxPool", global_pool, OpKind::reduce_max},
      {"Greater", comparison, OpKind::greater},
      {"GreaterOrEqual", comparison, OpKind::greater_equal},
      {"GroupNormalization", group_normalization, OpKind::layer_normalization, kFloat},
      {"GroupedMatMul", grouped_matmul, OpKind::batch_matmul, kFloat},
      {"HardSigmoid", hard_sigmoid, OpKind::hard_sigmoid},
      {"Hardmax", hardmax, OpKind::arg_max, kFloat},
      {"Identity", identity, OpKind::reshape},
      {"If", branch, OpKind::none, kEveryEncoding, "A condition that depends on data"},
      {"InstanceNormalization", instance_normalization, OpKind::layer_normalization},
      {"IsInf", is_infinite, OpKind::greater, kFloat},
      {"IsNaN", is_nan, OpKind::not_equal, kFloat},
      {"LRN", response_normalization, OpKind::pow, kFloat},
      {"LSTM", lstm, OpKind::batch_matmul, kFloat},
      {"LayerNormalization", layer_normalization, OpKind::layer_normalization},
      {"LeakyRelu", with_alpha, OpKind::leaky_relu},
      {"Less", comparison, OpKind::less},
      {"LessOrEqual", comparison, OpKind::less_equal},
      {"LinearAttention", linear_attention, OpKind::batch_matmul, kFloat},
      {"LogCumSumExp", log_cumulative_exp, OpKind::add, kFloat},
      {"LogSoftmax", softmax, OpKind::log_softmax},
      {"Loop", loop, OpKind::none, kEveryEncoding, "A condition or a trip count that depends on data"},
      {"LpNormalization", lp_normalization, OpKind::div, kFloat},
      {"MatMul", matmul, OpKind::batch_matmul, kReal},
      {"MatMulInteger", integer_product, OpKind::batch_matmul, kInteger},
      {"Max", variadic, OpKind::maximum},
      {"MaxPool", max_pool, OpKind::max_pool_2d, kEveryEncoding, kWindows},
      {"Mean", average, OpKind::add, kFloat},
      {"MeanVarianceNormalization", mean_variance_normalization, OpKind::mean, kFloat},
      {"Min", variadic, OpKind::minimum},
      {"Mod", modulo, OpKind::floor_mod},
      {"NegativeLogLikelihoodLoss", likelihood_loss, OpKind::gather, kFloat},
      {"OneHot", one_hot_of, OpKind::equal, kPlain},
      {"Pad", pad, OpKind::pad},
      {"Pow", power, OpKind::pow},
      {"QLinearConv", qlinear_product, OpKind::conv_2d, kQuantized8, kWindows},
      {"QLinearMatMul", qlinear_product, OpKind::batch_matmul, kQuantized8},
      {"QuantizeLinear", quantize_linear, OpKind::quantize},
      {"RMSNormalization", layer_normalization, OpKind::rms_normalization},
      {"RNN", rnn, OpKind::batch_matmul, kFloat},
      {"Range", range},
      {"Reciprocal", reciprocal, OpKind::div, kReal},
      {"ReduceL1", reduce_l1, OpKind::sum},
      {"ReduceL2", reduce_l2, OpKind::sqrt},
      {"ReduceLogSum", reduce_log_sum, OpKind::sum, kFloat},
      {"ReduceLogSumExp", reduce_log_sum_exp, OpKind::sum, kFloat},
      {"ReduceMax", reduce, OpKind::reduce_max},
      {"ReduceMean", reduce, OpKind::mean},
      {"ReduceMin", reduce, OpKind::reduce_min},
      {"ReduceProd", reduce_product, OpKind::mul, kPlain},
      {"ReduceSum", reduce, OpKind::sum},
      {"ReduceSumSquare", reduce_sum_square, OpKind::sum},
      {"Relu", relu, OpKind::clamp},
      {"Reshape", reshape, OpKind::reshape},
      {"Resize", resize, OpKind::resize_bilinear, kEveryEncoding, "Cubic mode, cropping, `half_pixel_symmetric`, antialiasing, and any axes but the last two of four"},
      {"ReverseSequence", reverse_sequence, OpKind::gather, kPlain},
      {"RotaryEmbedding", rotary_embedding, OpKind::mul, kFloat},
      {"Scan", scan, OpKind::none, kEveryEncoding, "Opset 8"},
      {"Scatter", scatter_by_element, OpKind::tensor_scatter},
      {"ScatterElements", scatter_by_element, OpKind::tensor_scatter, kEveryEncoding, "The reduction `mean`"},
      {"ScatterND", scatter_by_coordinates, OpKind::tensor_scatter, kEveryEncoding, "The reduction `mean`"},
      {"Shape", shape_of},
      {"SimplifiedLayerNormalization", layer_normalization, OpKind::rms_normalization},
      {"Size", size_of_tensor},
      {"Slice", slice, OpKind::strided_slice},
      {"Softmax", softmax, OpKind::softmax},
      {"SoftmaxCrossEntropyLoss", likelihood_loss, OpKind::log_softmax, kFloat},
      {"SpaceToDepth", space_to_depth, OpKind::reshape},
      {"Split", split, OpKind::strided_slice},
      {"Squeeze", squeeze, OpKind::reshape},
      {"Sum", variadic, OpKind::add},
      {"SwiGLU", gated_unit, OpKind::logistic, kFloat},
      {"TensorScatter", tensor_scatter, OpKind::tensor_scatter},
      {"Tile", tile, OpKind::tile},
      {"TopK", top_k, OpKind::top_k},
      {"Transpose", transpose, OpKind::transpose},
      {"Trilu", triangle, OpKind::band},
      {"Unsqueeze", unsqueeze, OpKind::reshape},
      {"Upsample", upsample, OpKind::resize_bilinear, kEveryEncoding, "Any axes but the last two of four"},
      {"Where", where, OpKind::select_v2},
      {"Xor", comparison, OpKind::not_equal, kInteger},
      {"com.microsoft.Attention", projected_attention, OpKind::softmax, kFloat},
      {"com.microsoft.BiasGelu", bias_gelu, OpKind::gelu, kFloat},
      {"com.microsoft.DequantizeLinear", dequantize_linear, OpKind::dequantize},
      {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul, OpKind::batch_matmul, kFloat},
      {"com.microsoft.EmbedLayerNormalization", embed_normalization, OpKind::layer_normalization, kFloat},
      {"com.microsoft.FastGelu", bias_gelu, OpKind::gelu, kFloat},
      {"com.microsoft.FusedMatMul", fused_matmul, OpKind::batch_matmul, kFloat},
      {"com.microsoft.GatherBlockQuantized", gather_block_quantized, OpKind::gather, kInteger, "Codes of other than 4 or 8 bits"},
      {"com.microsoft.Gelu", same_type, OpKind::gelu},
      {"com.microsoft.GroupQueryAttention", group_query_attention, OpKind::softmax, kFloat, "`smooth_softmax`, `qk_output`, `head_sink`, and a quantized cache"},
      {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float, OpKind::batch_matmul, kInteger},
      {"com.microsoft.MatMulNBits", matmul_nbits, OpKind::scaled_matmul, kEveryEncoding, "Codes of other than 4 or 8 bits, and `g_idx`"},
      {"com.microsoft.MultiHeadAttention", multi_head_attention, OpKind::softmax, kFloat},
      {"com.microsoft.QGemm", qgemm, OpKind::batch_matmul, kQuantized8},
      {"com.microsoft.QLinearAdd", qlinear_binary, OpKind::add, kQuantized8},
      {"com.microsoft.QLinearAveragePool", qlinear_unary, OpKind::average_pool_2d, kQuantized8, "`channels_last`"},
      {"com.microsoft.QLinearConcat", qlinear_concat, OpKind::concatenation, kQuantized8},
      {"com.microsoft.QLinearGlobalAveragePool", qlinear_unary, OpKind::mean, kQuantized8, "`channels_last`"},
      {"com.microsoft.QLinearLeakyRelu", qlinear_unary, OpKind::leaky_relu, kQuantized8},
      {"com.microsoft.QLinearMul", qlinear_binary, OpKind::mul, kQuantized8},
      {"com.microsoft.QLinearSigmoid", qlinear_unary, OpKind::logistic, kQuantized8},
      {"com.microsoft.QLinearSoftmax", qlinear_unary, OpKind::softmax, kQuantized8},
      {"com.microsoft.QuantizeLinear", quantize_linear, OpKind::quantize},
      {"com.microsoft.QuickGelu", quick_gelu, OpKind::logistic, kFloat},
      {"com.microsoft.RotaryEmbedding", contrib_rotary_embedding, OpKind::mul, kFloat, "A `scale` other than 1"},
      {"com.microsoft.SkipLayerNormalization", skip_normalization, OpKind::layer_normalization, kFloat},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization, OpKind::rms_normalization, kFloat},
      {"tilesim.FakeQuantPerChannelAffineCachemask", fake_quantize, OpKind::fake_quantize},
  };
  // clang-format on
  for (const Formula& row : formula_table()) {
    if (!row.is_only_recurrent) table.push_back({row.name, formula, OpKind::mul, kFloat});
  }
  for (const OpDef& definition : operator_table()) {
    if (!definition.onnx.empty()) table.push_back({definition.onnx, same_type, definition.kind});
  }
  std::ranges::sort(table, {}, &Translation::name);
  return table;
}

}  // namespace

std::span<const Translation> translation_table() {
  static const std::vector<Translation> kTable = all_translations();
  return kTable;
}

const Translation* find_translation(std::string_view name) {
  const auto found = std::ranges::find(translation_table(), name, &Translation::name);
  return found == translation_table().end() ? nullptr : &*found;
}

}  // namespace tilesim::onnx
