// Corners of ONNX that comparing random graphs with onnxruntime has led to.

#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

/// The nodes make `half` from x, a and b, which are float16: [[300, 400]], [[60000]] and
/// [[-60000]].
Floats in_float16(const std::string& nodes) {
  const OnnxText model{R"((float[1,2] wide_x, float[1,1] wide_a) => (float y) {
      x = Cast <to = 10> (wide_x) a = Cast <to = 10> (wide_a) b = Neg(a) )" +
                           nodes + " y = Cast <to = 1> (half) }",
                       {floats({1, 2}, {300, 400}), floats({1, 1}, {60000})}};
  return floats_of(model.output());
}

// The largest float16 is 65504, and x times itself is 250000.
TEST(OnnxCorners, AFloat16ResultMayComeFromLargerNumbers) {
  EXPECT_EQ(in_float16("half = ReduceL2(x)"), Floats{500});
  EXPECT_EQ(in_float16("half = Sum(a, a, b)"), Floats{60000});
  EXPECT_EQ(in_float16("half = Gemm <transB = 1, alpha = 0.002> (x, x)"), Floats{500});
  EXPECT_EQ(in_float16("half = Gemm <transB = 1, beta = 4.0> (x, x, b)"), Floats{10000});
  EXPECT_EQ(in_float16("half = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (x, x, b)"),
            Floats{5000});
}

TEST(OnnxCorners, AFloat16SumOfSquaresIsRoundedOnce) {
  // Each square is 2^-26, under half of the smallest float16. Their sum is that smallest.
  const OnnxText model{R"((float[4] x) => (float y) {
      half = Cast <to = 10> (x) sum = ReduceSumSquare(half) y = Cast <to = 1> (sum) })",
                       {floats({4}, Floats(4, 0x1p-13F))}};
  EXPECT_EQ(floats_of(model.output()), Floats{0x1p-24F});
}

TEST(OnnxCorners, AChannelMayHaveTheScaleZero) {
  const OnnxText data{R"((int8[1,2] x) => (float[1,2] y) {
      s = Constant <value = float[2] {0, 0.5}> () y = DequantizeLinear(x, s) })",
                      {array_of(DataType::int8, {1, 2}, {7, 3})}};
  EXPECT_EQ(floats_of(data.output()), (Floats{0, 1.5}));

  // A dead channel of weights leaves its bias, and the layer is still one of integers.
  const OnnxText layer{R"((int8[1,1,1,1] x) => (int8[1,2,1,1] y) {
      one = Constant <value = float {1}> () z = Constant <value = int8 {0}> ()
      w = Constant <value = int8[2,1,1,1] {9, 4}> () s = Constant <value = float[2] {0, 0.5}> ()
      b = Constant <value = float[2] {3, 1}> ()
      xd = DequantizeLinear(x, one, z) wd = DequantizeLinear <axis = 0> (w, s)
      c = Conv(xd, wd, b) y = QuantizeLinear(c, one, z) })",
                       {array_of(DataType::int8, {1, 1, 1, 1}, {10})}};
  EXPECT_EQ(values_of(layer.output()), (Ints{3, 21}));
  EXPECT_EQ(layer.rows(), "Conv LAYOUT");
}

TEST(OnnxCorners, DynamicQuantizationOfZerosHasScaleOne) {
  const OnnxText model{
      "(float[2] x) => (uint8[2] y, float s, uint8 z) { y, s, z = DynamicQuantizeLinear(x) }",
      {floats({2}, {0, 0})}};
  EXPECT_EQ(values_of(model.output(0)), (Ints{0, 0}));
  EXPECT_EQ(floats_of(model.output(1)), Floats{1});
  EXPECT_EQ(values_of(model.output(2)), Ints{0});
}

// 3004 / 3 is 1001.33, which as a float16 is the tie 1001.5.
TEST(OnnxCorners, QuantizationDividesInThePrecisionOfItsScale) {
  const auto code = [](int64_t opset, const std::string& inputs, const std::string& attribute) {
    const OnnxText model{
        "(float[1] x, float s) => (int16[1] y) { "
        "z = Constant <value = int16 {0}> () c = Constant <value = float {3}> () "
        "hx = Cast <to = 10> (x) hs = Cast <to = 10> (s) hc = Cast <to = 10> (c) "
        "y = QuantizeLinear " +
            attribute + " (" + inputs + ", z) }",
        {floats({1}, {3004}), floats({}, {3})},
        opset};
    return values_of(model.output()).at(0);
  };
  for (const std::string inputs : {"hx, hc", "hx, hs"}) {
    EXPECT_EQ(code(23, inputs, ""), 1002);
    EXPECT_EQ(code(23, inputs, "<precision = 1>"), 1001);
    EXPECT_EQ(code(21, inputs, ""), 1001);
  }
  EXPECT_EQ(code(23, "x, hc", ""), 1002);
  EXPECT_EQ(code(23, "hx, c", ""), 1001);
  EXPECT_EQ(code(23, "x, c", "<precision = 10>"), 1002);
}

TEST(OnnxCorners, AlignedCornersMeetWhateverTheFactor) {
  const OnnxText model{R"((float[1,1,1,3] x) => (float[1,1,1,5] y) {
      s = Constant <value = float[4] {1, 1, 1, 1.9}> ()
      y = Resize <mode = "linear", coordinate_transformation_mode = "align_corners"> (x, , s) })",
                       {floats({1, 1, 1, 3}, {0, 2, 4})}};
  EXPECT_EQ(floats_of(model.output()), (Floats{0, 1, 2, 3, 4}));
}

}  // namespace
}  // namespace tilesim::test
