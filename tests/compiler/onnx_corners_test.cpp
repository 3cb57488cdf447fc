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

}  // namespace
}  // namespace tilesim::test
