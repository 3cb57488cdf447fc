// Which function is the reference of each operator.

#include "isa/base/text.h"
#include "sim/verify/reference/evaluation.h"

namespace tilesim {
namespace reference {

// Each is defined in the file of its family.
using Evaluate = void(const Evaluation&);
Evaluate absolute, add, arg_max, arg_min, average_pool, batch_to_space, cast, clamp, concatenation,
    convolution, depth_to_space, depthwise_convolution, dequantize, divide, elu, equal,
    error_function, exponential, fake_quantize, floor_divide, floor_remainder, fully_connected,
    gather, gather_nd, gelu, greater, greater_equal, hard_sigmoid, hard_swish, hyperbolic_tangent,
    inverse_root, l2_normalization, layer_normalization, leaky_relu, less, less_equal, log_softmax,
    logarithm, logical_and, logical_not, logical_or, logistic, lstm, matrix_product, max_pool,
    maximum, mean, minimum, multiply, negate, not_equal, pad, power, prelu, quantize, reduce_max,
    reduce_min, reshape, resize_bilinear, resize_nearest, reverse, rms_normalization, root,
    round_down, round_to_even, round_up, select, select_v2, sign, slice, softmax, space_to_batch,
    space_to_depth, split, split_by_sizes, square, squared_difference, strided_slice, subtract, sum,
    tile, transpose, transposed_convolution, unpack;

namespace {

struct Row {
  std::string_view op;
  Evaluate* evaluate;
};

constexpr auto kRows = std::to_array<Row>({
    {"ABS", absolute},
    {"ADD", add},
    {"ARG_MAX", arg_max},
    {"ARG_MIN", arg_min},
    {"AVERAGE_POOL_2D", average_pool},
    {"BATCH_MATMUL", matrix_product},
    {"BATCH_TO_SPACE_ND", batch_to_space},
    {"BROADCAST_TO", tile},
    {"CAST", cast},
    {"CEIL", round_up},
    {"CLAMP", clamp},
    {"CONCATENATION", concatenation},
    {"CONV_2D", convolution},
    {"DEPTHWISE_CONV_2D", depthwise_convolution},
    {"DEPTH_TO_SPACE", depth_to_space},
    {"DEQUANTIZE", dequantize},
    {"DIV", divide},
    {"ELU", elu},
    {"EQUAL", equal},
    {"ERF", error_function},
    {"EXP", exponential},
    {"EXPAND_DIMS", reshape},
    {"FAKE_QUANTIZE", fake_quantize},
    {"FLOOR", round_down},
    {"FLOOR_DIV", floor_divide},
    {"FLOOR_MOD", floor_remainder},
    {"FULLY_CONNECTED", fully_connected},
    {"GATHER", gather},
    {"GATHER_ND", gather_nd},
    {"GELU", gelu},
    {"GREATER", greater},
    {"GREATER_EQUAL", greater_equal},
    {"HARD_SIGMOID", hard_sigmoid},
    {"HARD_SWISH", hard_swish},
    {"L2_NORMALIZATION", l2_normalization},
    {"LAYER_NORMALIZATION", layer_normalization},
    {"LEAKY_RELU", leaky_relu},
    {"LESS", less},
    {"LESS_EQUAL", less_equal},
    {"LOG", logarithm},
    {"LOGICAL_AND", logical_and},
    {"LOGICAL_NOT", logical_not},
    {"LOGICAL_OR", logical_or},
    {"LOGISTIC", logistic},
    {"LOG_SOFTMAX", log_softmax},
    {"MAXIMUM", maximum},
    {"MAX_POOL_2D", max_pool},
    {"MEAN", mean},
    {"MINIMUM", minimum},
    {"MIRROR_PAD", pad},
    {"MUL", multiply},
    {"NEG", negate},
    {"NOT_EQUAL", not_equal},
    {"PACK", concatenation},
    {"PAD", pad},
    {"PADV2", pad},
    {"POW", power},
    {"PRELU", prelu},
    {"QUANTIZE", quantize},
    {"REDUCE_MAX", reduce_max},
    {"REDUCE_MIN", reduce_min},
    {"RELU", clamp},
    {"RELU6", clamp},
    {"RELU_0_TO_1", clamp},
    {"RELU_N1_TO_1", clamp},
    {"RESHAPE", reshape},
    {"RESIZE_BILINEAR", resize_bilinear},
    {"RESIZE_NEAREST_NEIGHBOR", resize_nearest},
    {"REVERSE_V2", reverse},
    {"RMS_NORMALIZATION", rms_normalization},
    {"ROUND", round_to_even},
    {"RSQRT", inverse_root},
    {"SELECT", select},
    {"SELECT_V2", select_v2},
    {"SIGN", sign},
    {"SLICE", slice},
    {"SOFTMAX", softmax},
    {"SPACE_TO_BATCH_ND", space_to_batch},
    {"SPACE_TO_DEPTH", space_to_depth},
    {"SPLIT", split},
    {"SPLIT_V", split_by_sizes},
    {"SQRT", root},
    {"SQUARE", square},
    {"SQUARED_DIFFERENCE", squared_difference},
    {"SQUEEZE", reshape},
    {"STRIDED_SLICE", strided_slice},
    {"SUB", subtract},
    {"SUM", sum},
    {"TANH", hyperbolic_tangent},
    {"TILE", tile},
    {"TRANSPOSE", transpose},
    {"TRANSPOSE_CONV", transposed_convolution},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", lstm},
    {"UNPACK", unpack},
});

}  // namespace
}  // namespace reference

bool has_reference(const Graph& /*graph*/, const Node& node) {
  return std::ranges::count(reference::kRows, node.op, &reference::Row::op) != 0;
}

void expect_each(const Graph& graph, const Node& node, const TensorValues& values,
                 const Settings::Numerics& numerics, const ExpectedSink& sink) {
  using reference::kRows;
  const size_t row =
      index_of(node.op, names_of(kRows, &reference::Row::op), "operator for the reference");
  kRows.at(row).evaluate({graph, node, values, numerics, sink});
}

std::vector<Expectation> expect(const Graph& graph, const Node& node, const TensorValues& values,
                                const Settings::Numerics& numerics) {
  std::vector<Expectation> results;
  results.reserve(node.outputs.size());
  for (const TensorId id : node.outputs)
    results.emplace_back(graph.tensors[id].type.shape.product());
  expect_each(
      graph, node, values, numerics,
      [&](size_t output, size_t i, const Expected& expected) { results[output][i] = expected; });
  return results;
}

}  // namespace tilesim
