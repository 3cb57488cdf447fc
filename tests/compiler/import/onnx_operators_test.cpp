// Each ONNX operator from the file down, on values that can be worked out by hand.

#include <cmath>
#include <numbers>

#include "compiler/import/onnx/translations.h"
#include "compiler/manual.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

struct Example {
  std::string nodes;
  Dims shape;
  Floats expected;
  int64_t opset = 17;
};

// x is [[1, -2, 3], [-4, 5, -6]]. `image` is the same as [1, 1, 2, 3], and `line` as [1, 2, 3].
// q is the uint8 codes [[1, 2], [3, 4]], and `tile` the same as [1, 1, 2, 2].
constexpr std::string_view kSignature = R"(
    (float[2,3] x, float[1,1,2,3] image, float[1,2,3] line, uint8[2,2] q, uint8[1,1,2,2] tile,
     float data_half, uint8 data_one) => (float y)
    <float c0 = {0.0}, float c1 = {1.0}, float c2 = {2.0}, float c4 = {4.0}, float half = {0.5},
     float many = {1024.0},
     float[3] row = {1.0, 2.0, 3.0}, float[2] pair = {1.0, 4.0}, float[1,1,1,2] taps = {1.0, 10.0},
     float[4] shrink = {1.0, 1.0, 1.0, 0.7},
     float[4] twice = {1.0, 1.0, 1.0, 2.0}, uint8 u0 = {0}, uint8 u1 = {1},
     uint8[1,1,1,2] codes = {2, 3}, uint8[2,2] matrix = {2, 1, 1, 3}, int32[1] bias = {4},
     int32[2] biases = {4, 8}, int64 n1 = {1}, int64 n4 = {4}, int64[1] i0 = {0}, int64[1] i1 = {1},
     int64[1] i2 = {2}, int64[1] back = {-1}, int64[1] before = {-9}, int64[2] i12 = {1, 2},
     int64[2] copy = {0, -1}, int64[3] wider = {2, 1, 1}, int64[4] pads = {0, 1, 0, -1},
     int64[4] deep = {1, 4, 1, 1}, int64[4] sizes = {1, 1, 1, 3}, float[1] halves = {0.5},
     float[1,2] range = {1.0, 3.984375}, uint8 nibbles = {169}, int64[2] block = {1, 16},
     int64[3] packed = {1, 1, 8}, int64[3] single = {1, 1, 1}>)";

const Floats kX = {1, -2, 3, -4, 5, -6};

Floats each(float (*function)(float)) {
  Floats values = kX;
  for (float& value : values) value = function(value);
  return values;
}

std::vector<Example> elementwise() {
  const Dims same = {2, 3};
  return {
      {"y = Abs(x)", same, {1, 2, 3, 4, 5, 6}},
      {"y = Neg(x)", same, {-1, 2, -3, 4, -5, 6}},
      {"y = Sign(x)", same, {1, -1, 1, -1, 1, -1}},
      {"y = Add(x, row)", same, {2, 0, 6, -3, 7, -3}},
      {"y = Sub(row, x)", same, {0, 4, 0, 5, -3, 9}},
      {"y = Mul(x, row)", same, {1, -4, 9, -4, 10, -18}},
      {"y = Div(x, row)", same, {1, -1, 1, -4, 2.5, -2}},
      {"y = Pow(x, i2)", same, {1, 4, 9, 16, 25, 36}},
      {"y = Sum(x, row, c1)", same, {3, 1, 7, -2, 8, -2}},
      {"y = Max(x, row, c2)", same, {2, 2, 3, 2, 5, 3}},
      {"y = Min(x)", same, kX},
      {"t = Div(c1, c0) y = Clip(t, c0)", {}, {std::numeric_limits<float>::max()}},
      {"y = Relu(x)", same, {1, 0, 3, 0, 5, 0}},
      {"y = Clip(x, c0, c4)", same, {1, 0, 3, 0, 4, 0}},
      {"y = Clip(x, data_half)", same, {1, 0.5, 3, 0.5, 5, 0.5}},
      {"y = Clip <max = 2.0> (x)", same, {1, -2, 2, -4, 2, -6}, 10},
      {"y = PRelu(x, row)", same, {1, -4, 3, -4, 5, -18}},
      {"y = LeakyRelu(x)", same, {1, -0.02F, 3, -0.04F, 5, -0.06F}},
      {"y = Elu(x)", same, each([](float v) { return v > 0 ? v : std::expm1(v); })},
      {"y = HardSigmoid(x)", same, {0.7F, 0.1F, 1, 0, 1, 0}},
      {"y = HardSwish(x)", same, {4.0F / 6, -2.0F / 6, 3, 0, 5, 0}},
      {"y = Sigmoid(x)", same, each([](float v) { return 1 / (1 + std::exp(-v)); })},
      {"y = Tanh(x)", same, each(std::tanh)},
      {"y = Erf(x)", same, each(std::erf)},
      {"y = Gelu(x)", same, each([](float v) { return v * std::erfc(-v / std::sqrt(2.0F)) / 2; })},
      {"y = com.microsoft.Gelu(c1)", {}, {0.8413447F}},
      {"t = Exp(x) y = Log(t)", same, kX},
      {"t = Sqrt(pair) y = Reciprocal(t)", {2}, {1, 0.5}},
      {"t = Mul(x, half) y = Round(t)", same, {0, -1, 2, -2, 2, -3}},
      {"t = Mul(x, half) y = Floor(t)", same, {0, -1, 1, -2, 2, -3}},
      {"t = Mul(x, half) y = Ceil(t)", same, {1, -1, 2, -2, 3, -3}},
      {"t = Cast <to = 7> (x) y = Mod(t, n4)", same, {1, 2, 3, 0, 1, 2}},
      {"t = Mul(x, half) y = CastLike(t, n1)", same, {0, -1, 1, -2, 2, -3}},
      {"a = Less(x, row) b = Equal(x, row) y = Or(a, b)", same, {1, 1, 1, 1, 0, 1}},
      {"a = LessOrEqual(x, row) b = GreaterOrEqual(x, c0) y = And(a, b)", same, {1, 0, 1, 0, 0, 0}},
      {"a = Greater(x, c1) b = Not(a) y = Where(b, x, c0)", same, {1, -2, 0, -4, 0, -6}},
  };
}

std::vector<Example> movement() {
  return {
      {"t = Identity(x) y = Dropout(t, half)", {2, 3}, kX},
      {"y = Reshape(line, copy)", {1, 6}, kX},
      {"y = Flatten <axis = -1> (line)", {2, 3}, kX},
      {"t = Squeeze(image) y = Unsqueeze(t, back)", {2, 3, 1}, kX},
      {"y = Squeeze <axes = [1]> (image)", {1, 2, 3}, kX, 11},
      {"y = Transpose(x)", {3, 2}, {1, -4, -2, 5, 3, -6}},
      {"y = Slice(x, back, before, i1, back)", {2, 3}, {3, -2, 1, -6, 5, -4}},
      {"y = Slice(x, before, before, i1, back)", {2, 1}, {1, -4}},
      {"y = Slice <starts = [1], ends = [9]> (x)", {1, 3}, {-4, 5, -6}, 9},
      {"a, y = Split <axis = 1> (x, i12)", {2, 2}, {-2, 3, 5, -6}},
      {"a, y = Split <axis = 1, num_outputs = 2> (x)", {2, 1}, {3, -6}, 18},
      {"y = Concat <axis = -1> (q, matrix)", {2, 4}, {1, 2, 2, 1, 3, 4, 1, 3}},
      {"y = Pad(x, pads, data_half)", {2, 3}, {0.5, 1, -2, 0.5, -4, 5}},
      {R"(y = Pad <mode = "reflect", pads = [0, 0, 0, 1]> (q))", {2, 3}, {1, 2, 1, 3, 4, 3}, 10},
      {"y = Expand(q, wider)", {2, 2, 2}, {1, 2, 3, 4, 1, 2, 3, 4}},
      {"y = Tile(q, i12)", {2, 4}, {1, 2, 1, 2, 3, 4, 3, 4}},
      {"y = Gather <axis = 1> (x, copy)", {2, 2}, {1, 3, -4, -6}},
      {"t = Reshape(q, deep) y = DepthToSpace <blocksize = 2> (t)", {1, 1, 2, 2}, {1, 2, 3, 4}},
      {"y = SpaceToDepth <blocksize = 2> (tile)", {1, 4, 1, 1}, {1, 2, 3, 4}},
      {"s = Shape <start = 1> (line) y = ConstantOfShape(s)", {2, 3}, Floats(6)},
      {"n = Size(x) y = Range(n1, n, n4)", {2}, {1, 5}},
      {"y = Constant <value_floats = [1.5, 2.0]> ()", {2}, {1.5, 2}},
  };
}

std::vector<Example> statistics() {
  const float e = std::exp(1.0F);
  return {
      {"y = ReduceSum(x, i1)", {2, 1}, {2, -5}},
      {"y = ReduceSum <axes = [0], keepdims = 0> (x)", {3}, {-3, 3, -3}, 11},
      {"y = ReduceSum <noop_with_empty_axes = 1> (x)", {2, 3}, kX},
      {"y = ReduceMax <axes = [1]> (x)", {2, 1}, {3, 5}},
      {"y = ReduceMin(x, i0)", {1, 3}, {-4, -2, -6}, 18},
      {"y = ReduceMean <keepdims = 0> (x)", {}, {-0.5}},
      {"y = ReduceL1(x)", {1, 1}, {21}},
      {"y = ReduceSumSquare(x)", {1, 1}, {91}},
      {"y = ReduceL2(x)", {1, 1}, {std::sqrt(91.0F)}},
      // Of [16, 1024], whose squares are beyond float16. Its steps there are 1.
      {"t = Pow(c4, pair) u = Mul(t, t) v = Clip(u, c0, many) h = Cast <to = 10> (v) y = "
       "ReduceL2(h)",
       {1},
       {1024}},
      {"y = GlobalAveragePool(image)", {1, 1, 1, 1}, {-0.5}},
      {"y = GlobalMaxPool(line)", {1, 2, 1}, {3, 5}},
      {"y = ArgMax(x)", {1, 3}, {0, 1, 0}},
      {"t = Sign(x) y = ArgMin <axis = 1, keepdims = 0, select_last_index = 1> (t)", {2}, {1, 2}},
      {"t = Clip(line, c0, c1) u = Softmax(t) y = ReduceMax <axes = [2]> (u)",
       {1, 2, 1},
       {e / (2 * e + 1), e / (e + 2)}},
      // Before opset 13 it covers all axes from 1.
      {"t = Clip(line, c0, c1) u = Softmax(t) y = ReduceMax(u)", {1, 1, 1}, {e / (3 * e + 3)}, 12},
      {"t = Mul(x, c0) y = LogSoftmax <axis = 0> (t)", {2, 3}, Floats(6, -std::log(2.0F))},
      {"y = LayerNormalization <epsilon = 0.0> (pair, c2, c1)", {2}, {-1, 3}},
      {"a, y = LayerNormalization(x, row)", {2, 1}, {2.0F / 3, -5.0F / 3}},
      {"t = Sign(x) y = RMSNormalization <epsilon = 3.0> (t, row)",
       {2, 3},
       {0.5, -1, 1.5, -0.5, 1, -1.5},
       23},
      {"t = Mul(line, c0) y = InstanceNormalization(t, pair, pair)", {1, 2, 3}, {1, 1, 1, 4, 4, 4}},
      {"y = BatchNormalization <epsilon = 0.0> (line, pair, pair, pair, pair)",
       {1, 2, 3},
       {1, -2, 3, -12, 6, -16}},
  };
}

std::vector<Example> products() {
  return {
      {"y = Conv(image, taps)", {1, 1, 2, 2}, {-19, 28, 46, -55}},
      {R"(y = Conv <auto_pad = "SAME_LOWER"> (image, taps))",
       {1, 1, 2, 3},
       {10, -19, 28, -40, 46, -55}},
      {"y = ConvTranspose <pads = [0, 1, 1, 0]> (image, taps)", {1, 1, 1, 3}, {8, -17, 30}},
      {"y = MaxPool <kernel_shape = [2], strides = [2], ceil_mode = 1> (line)",
       {1, 2, 2},
       {1, 3, 5, -6}},
      {"a, y = MaxPool <kernel_shape = [2, 2]> (image)", {1, 1, 1, 2}, {4, 4}},
      {"y = AveragePool <kernel_shape = [2, 3], pads = [0, 1, 0, 0], count_include_pad = 1> "
       "(image)",
       {1, 1, 1, 2},
       {0, -0.5}},
      {"y = Resize(tile, twice, twice)", {1, 1, 2, 4}, {1, 1, 2, 2, 3, 3, 4, 4}},
      {R"(y = Resize <mode = "linear"> (image, twice, , sizes))", {1, 1, 1, 3}, {-1.5, 1.5, -1.5}},
      {"y = Resize(image, shrink)", {1, 1, 2, 2}, {1, 3, -4, -6}, 10},
      {R"(y = Resize <mode = "linear"> (tile, twice, twice))",
       {1, 1, 2, 4},
       {1, 1, 2, 2, 3, 3, 4, 4}},
      {"nan = Div(c0, c0) y = Gemm <transB = 1, beta = 0.0> (x, x, nan)",
       {2, 2},
       {14, -32, -32, 77}},
      {"y = MatMul(x, row)", {2}, {6, -12}},
      {"y = Gemm <transB = 1> (x, x, pair)", {2, 2}, {15, -28, -31, 81}},
      {"y = Gemm <transB = 1, alpha = 2.0, beta = 3.0> (x, x, c1)", {2, 2}, {31, -61, -61, 157}},
  };
}

/// With the scale 0.5 and the zero point 1, q is [[0, 0.5], [1, 1.5]].
std::vector<Example> on_codes() {
  const Dims same = {2, 2};
  return {
      {"y = QuantizeLinear(x, c2)", {2, 3}, {0, 0, 2, 0, 2, 0}},
      {"y = QuantizeLinear(x, data_half, data_one)", {2, 3}, {3, 0, 7, 0, 11, 0}},
      {"y = DequantizeLinear <axis = 0> (q, pair)", same, {1, 2, 12, 16}},
      {"s = Reshape(pair, wider) y = DequantizeLinear <axis = 2, block_size = 2> (column, s)",
       {2, 1, 2},
       {1, 2, 12, 16},
       21},
      {"t = com.microsoft.DequantizeLinear(q, half, u1) y = com.microsoft.QuantizeLinear(t, c1, "
       "u0)",
       same,
       {0, 0, 1, 2}},
      {"y, s, z = DynamicQuantizeLinear(x)",
       {2, 3},
       {162, 93, 209, 46, 255, 0}},  // steps of 11/255 from 139
      {"y = ConvInteger(tile, codes, data_one, u1)", {1, 1, 2, 1}, {2, 8}},
      {"y = MatMulInteger(q, matrix, data_one)", same, {1, 3, 7, 11}},
      {"y = QLinearConv(tile, half, u1, codes, c1, u1, c1, u1, bias)", {1, 1, 2, 1}, {4, 7}},
      {"y = QLinearConv(tile, data_half, data_one, codes, c1, u1, c1, u1, bias)",
       {1, 1, 2, 1},
       {4, 7}},
      {"y = QLinearMatMul(q, half, u1, matrix, c1, u0, c1, u1)", same, {1, 3, 5, 7}},
      {"y = com.microsoft.QGemm(q, half, u1, matrix, c1, u0, biases, half, u0)",
       same,
       {5, 11, 11, 19}},
      {"y = com.microsoft.QLinearAdd(q, half, u1, q, c1, u0, half, u1)", same, {3, 6, 9, 12}},
      {"y = com.microsoft.QLinearMul(q, half, u1, q, c1, u0, half, u1)", same, {1, 3, 7, 13}},
      {"y = com.microsoft.QLinearLeakyRelu(q, half, u1, c1, u0)", same, {0, 0, 1, 2}},
      {"y = com.microsoft.QLinearSigmoid(q, half, u1, half, u0)", same, {1, 1, 1, 2}},
      {"y = com.microsoft.QLinearSoftmax <opset = 13> (q, c2, u0, half, u0)", same, {0, 2, 0, 2}},
      {"y = com.microsoft.QLinearConcat <axis = 0> (c1, u0, q, c1, u0, q, c2, u1)",
       {4, 2},
       {1, 2, 3, 4, 0, 2, 4, 6}},
      {"y = com.microsoft.QLinearGlobalAveragePool(tile, c2, u1, c1, u1)", {1, 1, 1, 1}, {4}},
      {"y = com.microsoft.QLinearAveragePool <kernel_shape = [1, 2]> (tile, c2, u1, c1, u0)",
       {1, 1, 2, 1},
       {1, 5}},
      {"y = tilesim.FakeQuantPerChannelAffineCachemask <axis = 0, quant_min = 0, quant_max = 8> "
       "(x, pair, biases)",
       {2, 3},
       {1, -2, 3, -4, 0, -8}},
  };
}

/// A query of zeros weighs all the keys that it sees alike. `pairs` is [[1, 2], [3, 4]] as [1, 2,
/// 2].
std::vector<Example> transformers() {
  const std::string given =
      "f = Cast <to = 1> (q) pairs = Unsqueeze(f, i0) nil = Mul(pairs, c0) eye = Cast <to = 1> "
      "(matrix) ";
  const Dims same = {2, 3};
  const Floats normed = {1 / std::sqrt(2.5F), 8 / std::sqrt(2.5F), 3 / std::sqrt(12.5F),
                         16 / std::sqrt(12.5F)};
  const float gelu = 0.5F * (1 + std::erf(1 / std::sqrt(2.0F)));
  const float fast = 0.5F * (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<float>) * 1.044715F));
  return {
      {"y = Sin(x)", same, each(std::sin)},
      {"y = Cos(x)", same, each(std::cos)},
      {"y = CumSum(x, n1)", same, {1, -1, 2, -4, 1, -5}},
      {"y = Trilu(x, n1)", same, {0, -2, 3, 0, 0, -6}},
      {"y, at = TopK(x, i2)", {2, 2}, {3, 1, 5, -4}},
      {R"(y = Einsum <equation = "ij,kj->ik"> (x, x))", {2, 2}, {14, -32, -32, 77}},
      {"new = Slice(line, i0, i1, i1) y = TensorScatter(line, new, i1)",
       {1, 2, 3},
       {1, -2, 3, 1, -2, 3},
       24},
      {given +
           "y = Attention <q_num_heads = 1, kv_num_heads = 1, is_causal = 1> (nil, pairs, pairs)",
       {1, 2, 2},
       {1, 2, 2, 3},
       23},
      {given + "y = com.microsoft.MultiHeadAttention <num_heads = 2> (nil, pairs, pairs)",
       {1, 2, 2},
       {2, 3, 2, 3}},
      {given + "last = Cast <to = 6> (i1) total = Cast <to = 6> (i2) "
               "y, k, v = com.microsoft.GroupQueryAttention <num_heads = 1, kv_num_heads = 1> "
               "(nil, pairs, pairs, , , last, total)",
       {1, 2, 2},
       {1, 2, 2, 3}},
      {given + "none = Mul(eye, c0) w = Concat <axis = 1> (none, eye, eye) "
               "y = com.microsoft.Attention <num_heads = 1> (pairs, w)",
       {1, 2, 2},
       {7, 11, 7, 11}},
      {given + "cos = Slice(nil, i0, i1, i2) sin = Add(cos, c1) y = RotaryEmbedding <num_heads = "
               "1> (pairs, cos, sin)",
       {1, 2, 2},
       {-2, 1, -4, 3},
       23},
      {given + "one = Slice(f, i0, i1, i1) cos = Mul(one, c0) y = com.microsoft.RotaryEmbedding "
               "(pairs, i0, cos, one)",
       {1, 2, 2},
       {-2, 1, -12, 9}},
      {given + "y = SimplifiedLayerNormalization <epsilon = 0.0> (f, pair)", {2, 2}, normed},
      {given + "y = com.microsoft.SkipSimplifiedLayerNormalization <epsilon = 0.0> (f, f, pair)",
       {2, 2},
       normed},
      {given + "y = com.microsoft.SkipLayerNormalization <epsilon = 0.0> (f, f, pair, pair)",
       {2, 2},
       {0, 8, 0, 8}},
      {given + "t = Cast <to = 6> (i1) ids = Unsqueeze(t, i0) "
               "y, n = com.microsoft.EmbedLayerNormalization <epsilon = 0.0> (ids, , f, f, , pair, "
               "pair)",
       {1, 1, 2},
       {0, 8}},
      {"y = com.microsoft.BiasGelu(halves, halves)", {1}, {gelu}},
      {"y = com.microsoft.FastGelu(halves, halves)", {1}, {fast}},
      {"y = com.microsoft.QuickGelu <alpha = 2.0> (halves)", {1}, {0.5F / (1 + std::exp(-1.0F))}},
      {"y = com.microsoft.FusedMatMul <transB = 1, alpha = 0.5> (x, x)",
       {2, 2},
       {7, -16, -16, 38.5}},
      {"y = com.microsoft.MatMulIntegerToFloat(q, matrix, half, c2, u1)", {2, 2}, {1, 3, 7, 11}},
      {"y = com.microsoft.DynamicQuantizeMatMul(range, matrix, half)",
       {1, 2},
       {2.9921875, 6.4765625}},
      {"ones = Expand(c1, block) w = Expand(nibbles, packed) "
       "y = com.microsoft.MatMulNBits <K = 16, N = 1, block_size = 16> (ones, w, halves)",
       {1, 1},
       {12}},
      {"w = Expand(nibbles, packed) s = Expand(half, single) "
       "t = com.microsoft.GatherBlockQuantized <quantize_axis = 2, block_size = 16> (w, i0, s) y = "
       "Slice(t, i0, i2, i2)",
       {1, 1, 2},
       {0.5, 1}},
  };
}

std::vector<Example> all_examples() {
  std::vector<Example> all;
  for (const auto& group :
       {elementwise(), movement(), statistics(), products(), on_codes(), transformers()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

TEST(OnnxOperators, EachGivesWhatItsDefinitionSays) {
  const Ints codes = {1, 2, 3, 4};
  const std::vector<Array> inputs = {floats({2, 3}, kX),
                                     floats({1, 1, 2, 3}, kX),
                                     floats({1, 2, 3}, kX),
                                     array_of(DataType::uint8, {2, 2}, codes),
                                     array_of(DataType::uint8, {1, 1, 2, 2}, codes),
                                     floats({}, {0.5}),
                                     array_of(DataType::uint8, {}, {1})};
  for (const auto& [nodes, shape, expected, opset] : all_examples()) {
    SCOPED_TRACE(nodes);
    const OnnxText model{fmt::format("{} {{ column = Unsqueeze(q, i1) {} }}", kSignature, nodes),
                         inputs, opset};
    Array result;
    ASSERT_NO_THROW(result = model.output());
    EXPECT_EQ(result.shape, shape);
    const Ints integers = is_float(result.element) ? Ints() : values_of(result);
    const Floats values =
        is_float(result.element) ? floats_of(result) : Floats(integers.begin(), integers.end());
    // Results are under 16, where a float32 step is 1e-6, or else whole numbers.
    EXPECT_THAT(values, ::testing::Pointwise(::testing::FloatNear(2e-6F), expected));
  }
}

TEST(OnnxOperators, EveryOneHasAnExample) {
  const std::string text = join(all_examples(), " ", &Example::nodes);
  const std::string compared =
      read_text(source_path("tests/compiler/import/onnx_expansions_test.py"));
  for (const onnx::Translation& row : onnx::translation_table()) {
    if (compared.find(fmt::format("\"{}\"", row.name)) != std::string::npos) continue;
    EXPECT_THAT(text, ::testing::ContainsRegex(fmt::format("= {}[ (]", row.name)));
  }
}

TEST(Manual, TheStoredListOfOperatorsIsCurrent) {
  EXPECT_TRUE(read_text(source_path("docs/supported.md")) == operator_manual())
      << "run: build/bin/tilesim operators > docs/supported.md";
}

}  // namespace
}  // namespace tilesim::test
