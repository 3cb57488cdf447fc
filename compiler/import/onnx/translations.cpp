#include "compiler/import/onnx/translations.h"

namespace tilesim::onnx {

namespace {

std::vector<Translation> all_translations() {
  std::vector<Translation> table = {
      {"ArgMax", arg_extreme, OpKind::arg_max},
      {"ArgMin", arg_extreme, OpKind::arg_min},
      {"Attention", standard_attention, OpKind::softmax, kFloat},
      {"AveragePool", average_pool, OpKind::average_pool_2d},
      {"BatchNormalization", batch_normalization, OpKind::mul, kReal},
      {"Cast", cast, OpKind::cast},
      {"CastLike", cast_like, OpKind::cast},
      {"Clip", clip, OpKind::clamp},
      {"Concat", concat, OpKind::concatenation},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape, OpKind::broadcast_to},
      {"Conv", conv, OpKind::conv_2d, kReal},
      {"ConvInteger", integer_product, OpKind::conv_2d, kInteger},
      {"ConvTranspose", conv_transpose, OpKind::transpose_conv},
      {"CumSum", cumulative_sum, OpKind::add, kPlain},
      {"DepthToSpace", depth_to_space, OpKind::reshape},
      {"DequantizeLinear", dequantize_linear, OpKind::dequantize},
      {"Dropout", dropout, OpKind::reshape},
      {"DynamicQuantizeLinear", dynamic_quantize_linear, OpKind::quantize, kFloat},
      {"Einsum", einsum, OpKind::batch_matmul, kPlain},
      {"Elu", with_alpha, OpKind::elu},
      {"Equal", comparison, OpKind::equal},
      {"Expand", expand, OpKind::broadcast_to},
      {"Flatten", flatten, OpKind::reshape},
      {"Gather", gather, OpKind::gather},
      {"Gelu", gelu, OpKind::gelu},
      {"Gemm", gemm, OpKind::batch_matmul, kReal},
      {"GlobalAveragePool", global_pool, OpKind::mean},
      {"GlobalMaxPool", global_pool, OpKind::reduce_max},
      {"Greater", comparison, OpKind::greater},
      {"GreaterOrEqual", comparison, OpKind::greater_equal},
      {"HardSigmoid", hard_sigmoid, OpKind::hard_sigmoid},
      {"Identity", identity, OpKind::reshape},
      {"InstanceNormalization", instance_normalization, OpKind::layer_normalization},
      {"LayerNormalization", layer_normalization, OpKind::layer_normalization},
      {"LeakyRelu", with_alpha, OpKind::leaky_relu},
      {"Less", comparison, OpKind::less},
      {"LessOrEqual", comparison, OpKind::less_equal},
      {"LogSoftmax", softmax, OpKind::log_softmax},
      {"MatMul", matmul, OpKind::batch_matmul, kReal},
      {"MatMulInteger", integer_product, OpKind::batch_matmul, kInteger},
      {"Max", variadic, OpKind::maximum},
      {"MaxPool", max_pool, OpKind::max_pool_2d},
      {"Min", variadic, OpKind::minimum},
      {"Mod", modulo, OpKind::floor_mod},
      {"Pad", pad, OpKind::pad},
      {"Pow", power, OpKind::pow},
      {"QLinearConv", qlinear_product, OpKind::conv_2d, kQuantized8},
      {"QLinearMatMul", qlinear_product, OpKind::batch_matmul, kQuantized8},
      {"QuantizeLinear", quantize_linear, OpKind::quantize},
      {"RMSNormalization", layer_normalization, OpKind::rms_normalization},
      {"Range", range},
      {"Reciprocal", reciprocal, OpKind::div, kReal},
      {"ReduceL1", reduce_l1, OpKind::sum},
      {"ReduceL2", reduce_l2, OpKind::sqrt},
      {"ReduceMax", reduce, OpKind::reduce_max},
      {"ReduceMean", reduce, OpKind::mean},
      {"ReduceMin", reduce, OpKind::reduce_min},
      {"ReduceSum", reduce, OpKind::sum},
      {"ReduceSumSquare", reduce_sum_square, OpKind::sum},
      {"Relu", relu, OpKind::clamp},
      {"Reshape", reshape, OpKind::reshape},
      {"Resize", resize, OpKind::resize_bilinear},
      {"RotaryEmbedding", rotary_embedding, OpKind::mul, kFloat},
      {"Shape", shape_of},
      {"SimplifiedLayerNormalization", layer_normalization, OpKind::rms_normalization},
      {"Size", size_of_tensor},
      {"Slice", slice, OpKind::strided_slice},
      {"Softmax", softmax, OpKind::softmax},
      {"SpaceToDepth", space_to_depth, OpKind::reshape},
      {"Split", split, OpKind::strided_slice},
      {"Squeeze", squeeze, OpKind::reshape},
      {"Sum", variadic, OpKind::add},
      {"TensorScatter", tensor_scatter, OpKind::tensor_scatter},
      {"Tile", tile, OpKind::tile},
      {"TopK", top_k, OpKind::top_k},
      {"Transpose", transpose, OpKind::transpose},
      {"Trilu", triangle, OpKind::band},
      {"Unsqueeze", unsqueeze, OpKind::reshape},
      {"Where", where, OpKind::select_v2},
      {"com.microsoft.Attention", projected_attention, OpKind::softmax, kFloat},
      {"com.microsoft.BiasGelu", bias_gelu, OpKind::gelu, kFloat},
      {"com.microsoft.DequantizeLinear", dequantize_linear, OpKind::dequantize},
      {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul, OpKind::batch_matmul,
       kFloat},
      {"com.microsoft.EmbedLayerNormalization", embed_normalization, OpKind::layer_normalization,
       kFloat},
      {"com.microsoft.FastGelu", bias_gelu, OpKind::gelu, kFloat},
      {"com.microsoft.FusedMatMul", fused_matmul, OpKind::batch_matmul, kFloat},
      {"com.microsoft.GatherBlockQuantized", gather_block_quantized, OpKind::gather, kInteger},
      {"com.microsoft.Gelu", same_type, OpKind::gelu},
      {"com.microsoft.GroupQueryAttention", group_query_attention, OpKind::softmax, kFloat},
      {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float, OpKind::batch_matmul,
       kInteger},
      {"com.microsoft.MatMulNBits", matmul_nbits, OpKind::scaled_matmul},
      {"com.microsoft.MultiHeadAttention", multi_head_attention, OpKind::softmax, kFloat},
      {"com.microsoft.QGemm", qgemm, OpKind::batch_matmul, kQuantized8},
      {"com.microsoft.QLinearAdd", qlinear_binary, OpKind::add, kQuantized8},
      {"com.microsoft.QLinearAveragePool", qlinear_unary, OpKind::average_pool_2d, kQuantized8},
      {"com.microsoft.QLinearConcat", qlinear_concat, OpKind::concatenation, kQuantized8},
      {"com.microsoft.QLinearGlobalAveragePool", qlinear_unary, OpKind::mean, kQuantized8},
      {"com.microsoft.QLinearLeakyRelu", qlinear_unary, OpKind::leaky_relu, kQuantized8},
      {"com.microsoft.QLinearMul", qlinear_binary, OpKind::mul, kQuantized8},
      {"com.microsoft.QLinearSigmoid", qlinear_unary, OpKind::logistic, kQuantized8},
      {"com.microsoft.QLinearSoftmax", qlinear_unary, OpKind::softmax, kQuantized8},
      {"com.microsoft.QuantizeLinear", quantize_linear, OpKind::quantize},
      {"com.microsoft.QuickGelu", quick_gelu, OpKind::logistic, kFloat},
      {"com.microsoft.RotaryEmbedding", contrib_rotary_embedding, OpKind::mul, kFloat},
      {"com.microsoft.SkipLayerNormalization", skip_normalization, OpKind::layer_normalization,
       kFloat},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization,
       OpKind::rms_normalization, kFloat},
      {"tilesim.FakeQuantPerChannelAffineCachemask", fake_quantize, OpKind::fake_quantize},
  };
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
