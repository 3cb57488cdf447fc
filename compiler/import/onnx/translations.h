#pragma once

#include "compiler/import/onnx/call.h"
#include "compiler/ops/op_def.h"

namespace tilesim::onnx {

struct Translation;
using Translate = void(Call&, const Translation&);

/// How an ONNX operator becomes nodes of the graph.
struct Translation {
  std::string_view name;
  Translate* translate;
  /// The operator that does its main work, and so decides its types; none if it leaves no node.
  OpKind becomes = OpKind::none;
  /// For the manual: which of that operator's encodings apply to this one.
  Encodings encodings = kEveryEncoding;
  /// For the manual too: what of it is refused.
  std::string_view limits;
};

/// In the order of the names. It includes those that operators' definitions give.
std::span<const Translation> translation_table();
/// Null if there is none.
const Translation* find_translation(std::string_view name);

// elementwise.cpp
Translate same_type, variadic, comparison, where, with_alpha, hard_sigmoid, gelu, relu, clip,
    reciprocal, power, modulo, average, is_nan, is_infinite, cast, cast_like;
// formulas.cpp
Translate formula, gated_unit;
// movement.cpp
Translate identity, dropout, reshape, flatten, squeeze, unsqueeze, transpose, slice, split, concat,
    pad, center_crop_pad, expand, tile, gather, depth_to_space, space_to_depth;
// indexing.cpp
Translate gather_by_element, gather_by_coordinates, scatter_by_element, scatter_by_coordinates,
    one_hot_of, hardmax, eye_like, reverse_sequence, likelihood_loss;
// control_flow.cpp
Translate branch, loop, scan, own_function;
// recurrent.cpp
Translate rnn, gru, lstm;
// linear_attention.cpp
Translate linear_attention, causal_conv;
// constants.cpp
Translate constant, constant_of_shape, shape_of, size_of_tensor, range;
// statistics.cpp
Translate reduce, reduce_l1, reduce_l2, reduce_sum_square, reduce_product, reduce_log_sum,
    reduce_log_sum_exp, global_pool, global_lp_pool, lp_normalization, mean_variance_normalization,
    response_normalization, group_normalization, arg_extreme, softmax, layer_normalization,
    instance_normalization, batch_normalization;
// images.cpp
Translate conv, conv_transpose, average_pool, max_pool, resize, upsample;
// matrices.cpp
Translate matmul, fused_matmul, gemm, grouped_matmul;
// einsum.cpp
Translate einsum;
// attention.cpp
Translate standard_attention, multi_head_attention, projected_attention, group_query_attention;
// positions.cpp
Translate rotary_embedding, contrib_rotary_embedding, tensor_scatter, triangle, cumulative,
    log_cumulative_exp, top_k;
// fused.cpp
Translate skip_normalization, embed_normalization, bias_gelu, quick_gelu;
// block_scales.cpp
Translate matmul_nbits, gather_block_quantized;
// quantization.cpp
Translate quantize_linear, dequantize_linear, dynamic_quantize_linear, fake_quantize;
// qoperators.cpp
Translate integer_product, qlinear_product, qlinear_unary, qlinear_binary, qlinear_concat, qgemm,
    dynamic_quantize_matmul, matmul_integer_to_float;

/// With these two, quantized operators reuse the float ones. `axis` is that of several scales.
TensorId dequantized(Call& call, TensorId codes, TensorId scale, std::optional<TensorId> zero,
                     const QuantizeAttributes& layout, DataType result = DataType::float32);
TensorId quantized(Call& call, TensorId reals, TensorId scale, std::optional<TensorId> zero,
                   const QuantizeAttributes& layout, DataType result);

/// DynamicQuantizeLinear's codes, scale and zero point.
std::array<TensorId, 3> dynamically_quantized(Call& call, TensorId x);

/// Limits for a value that becomes `result`, by the attribute `saturate`.
Activation saturation(Call& call, DataType result);

/// A rotary embedding's cosines or sines as batch, 1, positions and pairs: the table's rows at the
/// positions, or else the table itself.
TensorId angles_at(Call& call, TensorId table, std::optional<TensorId> positions);

}  // namespace tilesim::onnx
