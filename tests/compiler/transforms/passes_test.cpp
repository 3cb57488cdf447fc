// Grouping, folding, fusion and layouts: which rows a graph comes to, with the values unchanged.

#include "tests/support/model.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// `x` is the real [1, 2, 3, 4] as [1, 2, 1, 2], and `w` a 1 x 1 filter with the real rows [1, -1]
/// and [2, 4].
OnnxText with_image(std::string_view nodes) {
  return {fmt::format(R"((int8[1,2,1,2] codes) => (int8 y)
      <float half = {{0.5}}, int8 z = {{1}}, int8[2,2,1,1] stored = {{1, -1, 1, 2}},
       float[2] scales = {{1.0, 2.0}}, float[2] bias = {{0.5, -20.0}}, float[2] steps = {{0.5, 1.0}},
       int32[2] bias_codes = {{1, -20}}, int64[8] pads = {{0, 0, 0, 1, 0, 0, 0, 0}}>
      {{ x = DequantizeLinear(codes, half, z) w = DequantizeLinear <axis = 0> (stored, scales) {} }})",
                      nodes),
          {array_of(int8, {1, 2, 1, 2}, {3, 5, 7, 9})}};
}

int64_t macs_of(const OnnxText& model) {
  return model.run().report.total().events.of(Unit::matrix).macs;
}

TEST(Grouping, AConvolutionTakesInItsQuantizationBiasAndActivation) {
  // The sums are -1.5, -1.5, -6 and 0.
  const OnnxText plain = with_image(R"(b = DequantizeLinear <axis = 0> (bias_codes, steps)
      c = Conv(x, w, b) y = QuantizeLinear(c, half, z))");
  EXPECT_EQ(plain.rows(), "LAYOUT Conv LAYOUT");
  EXPECT_EQ(values_of(plain.output()), (Ints{-2, -2, -11, 1}));

  const OnnxText activated =
      with_image("c = Conv(x, w, bias) r = Relu(c) y = QuantizeLinear(r, half, z)");
  EXPECT_EQ(activated.rows(), plain.rows());
  EXPECT_EQ(activated.compile().operators[1].name, "c;r");
  EXPECT_EQ(values_of(activated.output()), (Ints{1, 1, 1, 1}));
  EXPECT_EQ(with_image("c = Conv(x, w, bias) y = QuantizeLinear(c, half, z)").output(),
            plain.output());
}

TEST(Grouping, AConvolutionWithAFloatResultStaysInFloats) {
  const OnnxText model = with_image("y = Conv(x, w, bias)");
  EXPECT_EQ(model.rows(), "DequantizeLinear LAYOUT Conv LAYOUT");
  EXPECT_EQ(floats_of(model.output()), (Floats{-1.5, -1.5, -6, 0}));
}

TEST(Grouping, ABiasBetweenTwoStepsOfTheSumKeepsTheConvolutionInFloats) {
  const OnnxText model =
      with_image("b = Mul(bias, half) c = Conv(x, w, b) y = QuantizeLinear(c, half, z)");
  EXPECT_THAT(model.rows(), HasSubstr("DequantizeLinear"));
  EXPECT_EQ(values_of(model.output()), (Ints{-3, -3, 9, 21}));  // -1.75 is a tie; 4 and 10
}

TEST(Grouping, TheHostIsToldTheQuantizationOfInputsAndOutputs) {
  const Program program = with_image("a = Abs(x) y = QuantizeLinear(a, scales)").compile();
  EXPECT_EQ(program.tensors_with(TensorRole::input)[0]->type.quantization,
            (Quantization{{0.5F}, {1}}));
  EXPECT_EQ(program.tensors_with(TensorRole::output)[0]->type.quantization,
            (Quantization{{1, 2}, {0, 0}, 1}));
}

TEST(Grouping, OneTensorCanBeReadAsCodesAndWithTwoQuantizations) {
  const OnnxText model =
      with_image(R"(other = DequantizeLinear(codes, scales) raw = Cast <to = 1> (codes)
      y = Sum(x, other, raw))");
  EXPECT_EQ(floats_of(model.output()), (Floats{1 + 3 + 3, 2 + 5 + 5, 3 + 14 + 7, 4 + 18 + 9}));
}

TEST(Grouping, TransposedWeightsKeepTheirScalesAndTheirIntegerProduct) {
  const OnnxText model{R"((int8[1,2] codes) => (int8 y)
      <float one = {1.0}, int8 z = {0}, int8[3,2] stored = {1, 2, 3, 4, 5, 6}, float[3] scales = {1.0, 2.0, 3.0}> {
      x = DequantizeLinear(codes, one) w = DequantizeLinear <axis = 0> (stored, scales)
      t = Transpose(w) p = MatMul(x, t) y = QuantizeLinear(p, one, z) })",
                       {array_of(int8, {1, 2}, {1, 1})}};
  EXPECT_EQ(model.rows(), "MatMul");
  EXPECT_EQ(values_of(model.output()), (Ints{3, 14, 33}));
}

TEST(Layout, AnImageIsRearrangedOnlyAtTheEdgesOfTheModel) {
  const OnnxText model = with_image(R"(a = Conv(x, w) b = Abs(a) c = Add(b, a)
      d = MaxPool <kernel_shape = [1, 1]> (c) e = Conv(d, w) y = GlobalAveragePool(e))");
  EXPECT_EQ(model.rows(), "DequantizeLinear LAYOUT Conv Abs Add MaxPool Conv GlobalAveragePool");
  EXPECT_EQ(floats_of(model.output()), (Floats{-34, 136}));  // c is [0, 0] and [28, 40]
}

TEST(Layout, ADumpHasTheLogicalOrderWhateverTheLayout) {
  const OnnxText model = with_image("a = Conv(x, w) y = ReduceMax(a)");
  const Program program = model.compile();
  const RunResult result = run_program(program, model.inputs, {.dump = true});
  const auto a = std::ranges::find(result.dump, "tensor_a.npy", &DumpedTensor::file_name);
  ASSERT_NE(a, result.dump.end());
  EXPECT_EQ(a->values, floats({1, 2, 1, 2}, {-2, -2, 14, 20}));
}

TEST(Fusion, PaddingAndAClampJoinTheConvolutionUnlessItIsOff) {
  OnnxText model =
      with_image(R"(p = Pad(x, pads) c = Conv(p, w, bias) q = QuantizeLinear(c, half, z)
      d = DequantizeLinear(q, half, z) r = Relu(d) y = QuantizeLinear(r, half, z))");
  const Ints expected = {2, 1, 1, 1, 1, 1};  // only the first bias, on the padding, is above 0
  EXPECT_EQ(model.rows(), "LAYOUT Conv LAYOUT");
  EXPECT_EQ(model.compile().operators[1].name, "c;p;r");
  EXPECT_EQ(values_of(model.output()), expected);
  const int64_t macs = macs_of(model);
  model.options.fuse = false;
  EXPECT_EQ(model.rows(), "Pad LAYOUT Conv Relu");
  EXPECT_EQ(values_of(model.output()), expected);
  EXPECT_EQ(macs_of(model), macs);
}

TEST(Fusion, LeavesAClampThatRescalesOrWhoseInputIsReadAgain) {
  const TensorType type = quantized(int8, {4});
  for (const bool rescales : {false, true}) {
    Model model;
    const TensorId x = model.input(type);
    const TensorId sum = model.node("ADD", {x, x}, type);
    model.node("RELU", {sum}, quantized(int8, {4}, rescales ? 2 : 1), Activation{.min = 0});
    EXPECT_EQ(model.compile().operators.size(), rescales ? 2 : 1);
    model.graph.outputs.push_back(sum);
    EXPECT_EQ(model.compile().operators.size(), 2);
  }
}

TEST(Order, WhatIsDelayedDoesNotSplitTheRowOfItsReader) {
  const Array x = array_of(float32, {2}, {1, 2});
  const OnnxText model{
      "(float[2] a, float[2] b, float[2] c) => (float y) { n = Neg(c) y = Sum(a, b, n) }",
      {x, x, x}};
  EXPECT_EQ(model.rows(), "Neg Sum");
  EXPECT_EQ(model.output(), x);
}

TEST(Folding, ASumThatOutgrowsInt64IsLeftToFault) {
  const OnnxText model{
      "(float x) => (int64 y) <int64[2] big = {4611686018427387904, 4611686018427387904}> { y = "
      "ReduceMean(big) }"};
  EXPECT_THAT(error_of<Fault>([&] { return model.run(); }),
              HasSubstr("does not fit an accumulator"));
}

TEST(Folding, ConstantsAreWorkedOutByTheOperatorsOwnArithmetic) {
  Model model;
  const TensorType type = quantized(int8, {3});
  const TensorId folded =
      model.node("ABS", {model.constant(type, {-128, -5, 5})}, quantized(int8, {3}, 4));
  model.node("ADD", {model.input(type, array_of(int8, {3}, {-100, 0, 1})), folded}, type);
  EXPECT_EQ(model.compile().operators.size(), 1);
  EXPECT_EQ(model.output(), (Ints{28, 8, 9}));  // TFLite's two roundings make 5 / 4 into 2
}

}  // namespace
}  // namespace tilesim::test
