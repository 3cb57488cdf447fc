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
};

/// In the order of the names. It includes those that operators' definitions give.
std::span<const Translation> translation_table();
/// Null if there is none.
const Translation* find_translation(std::string_view name);

// elementwise.cpp
Translate same_type, variadic, comparison, where, with_alpha, hard_sigmoid, gelu, relu, clip,
    reciprocal, power, modulo, cast, cast_like;
// movement.cpp
Translate identity, dropout, reshape, flatten, squeeze, unsqueeze, transpose, slice, split, concat,
    pad, expand, tile, gather, depth_to_space, space_to_depth;
// constants.cpp
Translate constant, constant_of_shape, shape_of, size_of_tensor, range;
// statistics.cpp
Translate reduce, reduce_l1, reduce_l2, reduce_sum_square, global_pool, arg_extreme, softmax,
    layer_normalization, instance_normalization, batch_normalization;
// images.cpp
Translate conv, conv_transpose, average_pool, max_pool, resize;
// matrices.cpp
Translate matmul, fused_matmul, gemm;
// einsum.cpp
Translate einsum;
// attention.cpp
Translate standard_attention, multi_head_attention, projected_attention, group_query_attention;
// positions.cpp
Translate rotary_embedding, contrib_rotary_embedding, tensor_scatter, triangle, cumulative_sum,
    top_k;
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
