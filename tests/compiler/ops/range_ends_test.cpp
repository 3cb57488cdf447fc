// Infinities, NaN and overflow. TFLite's values are those of its reference kernels.

#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;

constexpr double kLargest = std::numeric_limits<float>::max();
constexpr double kHuge = 0x1.8p127;

auto are(const Reals& expected) {
  return ::testing::Pointwise(::testing::NanSensitiveDoubleEq(), expected);
}

TEST(RangeEnds, TflitesFloatArithmeticStaysFinite) {
  const Given a = row_of(float32, {kInfinity, -kInfinity, kHuge, kNan});
  const Given b = row_of(float32, {2, 2, kHuge, 1});
  const Reals both_ends = {kLargest, -kLargest, kLargest, kNan};
  EXPECT_THAT(in_tflite("ADD", {a, b}, a.type), are(both_ends));
  EXPECT_THAT(in_tflite("MUL", {a, b}, a.type), are(both_ends));
  EXPECT_THAT(in_tflite("SUB", {a, b}, a.type), are({kLargest, -kLargest, 0, kNan}));
  EXPECT_THAT(in_tflite("ADD", {a, b}, a.type, Activation{.min = 0}),
              are({kLargest, 0, kLargest, kNan}));
  EXPECT_THAT(in_onnx("ADD", {a, b}, a.type), are({kInfinity, -kInfinity, kInfinity, kNan}));
}

TEST(RangeEnds, SoDoItsConvolutionsAndPoolsButNotItsMatrixProducts) {
  const Reals pairs = {kInfinity, 1, -kInfinity, -kInfinity, kHuge, kHuge, kNan, 3};
  const Reals sums = {kLargest, -kLargest, kLargest, kNan};
  const auto shaped = [](const Dims& shape, const Reals& values) {
    return Given{{float32, shape}, values};
  };
  const Given image = shaped({1, 4, 2, 1}, pairs);
  const Given filter = shaped({1, 1, 2, 1}, {1, 1});
  const TensorType column{float32, {1, 4, 1, 1}};
  EXPECT_THAT(in_tflite("CONV_2D", {image, filter}, column), are(sums));
  EXPECT_THAT(in_tflite("DEPTHWISE_CONV_2D", {image, filter}, column), are(sums));
  EXPECT_THAT(in_tflite("TRANSPOSE_CONV",
                        {shaped({1, 4, 1, 2}, pairs), shaped({1, 1, 1, 2}, {1, 1})}, column),
              are(sums));
  EXPECT_THAT(in_tflite("AVERAGE_POOL_2D", {image}, column, PoolAttributes{.window = {1, 2}}),
              are(sums));
  EXPECT_THAT(in_tflite("MAX_POOL_2D", {image}, column, PoolAttributes{.window = {1, 2}}),
              are({kLargest, -kLargest, kHuge, 3}));
  const Given rows = shaped({4, 2}, pairs);
  EXPECT_THAT(in_tflite("FULLY_CONNECTED", {rows, shaped({1, 2}, {1, 1})}, {float32, {4, 1}}),
              are(sums));
  EXPECT_THAT(in_tflite("BATCH_MATMUL", {rows, shaped({2, 1}, {1, 1})}, {float32, {4, 1}}),
              are({kInfinity, -kInfinity, kInfinity, kNan}));
}

TEST(RangeEnds, TflitesExtremesCanDropANan) {
  const Given a = row_of(float32, {kNan, 1, 2});
  const Given b = row_of(float32, {5, kNan, 3});
  EXPECT_THAT(in_tflite("MAXIMUM", {a, b}, a.type), are({5, kNan, 3}));
  EXPECT_THAT(in_tflite("MINIMUM", {a, b}, a.type), are({5, kNan, 2}));
  EXPECT_THAT(in_onnx("MAXIMUM", {a, b}, a.type), are({kNan, kNan, 3}));

  const Given rows{{float32, {3, 2}}, {kNan, 1, kNan, kNan, -kInfinity, -kInfinity}};
  const Given axis{{int32, {1}}, {1}, true};
  EXPECT_THAT(in_tflite("REDUCE_MAX", {rows, axis}, a.type), are({1, -kLargest, -kLargest}));
  EXPECT_THAT(in_tflite("REDUCE_MIN", {rows, axis}, a.type), are({1, kLargest, -kInfinity}));
}

TEST(RangeEnds, PlainIntegersWrapBeforeTheirActivation) {
  const Given x = row_of(int32, {INT32_MAX, INT32_MIN + 1});
  EXPECT_EQ(in_tflite("ADD", {x, x}, x.type, Activation{.min = 0}), (Reals{0, 2}));
}

TEST(RangeEnds, Int64WrapsAround) {
  const Ints edges = {
      INT64_MIN,           INT64_MAX,           -1, 0, 3, INT32_MIN, int64_t{1} << 31, UINT32_MAX,
      6364136223846793005, -4611686018427387909};
  const auto count = std::ssize(edges);
  using Bits = uint64_t;
  const auto expect = [&](const std::string& op, bool unary, Bits (*function)(Bits, Bits)) {
    Model model;
    std::vector<TensorId> inputs = {
        model.input({int64, {count, 1}}, array_of(int64, {count, 1}, edges))};
    if (!unary) inputs.push_back(model.input({int64, {count}}, array_of(int64, {count}, edges)));
    model.node(op, inputs, {int64, {count, unary ? 1 : count}});
    Ints expected;
    for (const int64_t a : edges) {
      for (const int64_t b : unary ? Ints{0} : edges)
        expected.push_back(static_cast<int64_t>(function(a, b)));
    }
    EXPECT_EQ(model.output(), expected) << op;
  };
  expect("ADD", false, [](Bits a, Bits b) { return a + b; });
  expect("SUB", false, [](Bits a, Bits b) { return a - b; });
  expect("MUL", false, [](Bits a, Bits b) { return a * b; });
  expect("SQUARED_DIFFERENCE", false, [](Bits a, Bits b) { return (a - b) * (a - b); });
  expect("NEG", true, [](Bits a, Bits) { return -a; });
  expect("ABS", true, [](Bits a, Bits) { return a >> 63 == 0 ? a : -a; });

  Model sum;
  sum.node("SUM",
           {sum.input({int64, {2}}, array_of(int64, {2}, {INT64_MAX, 2})), sum.int32s({1}, {0})},
           {int64, {}});
  EXPECT_EQ(sum.output(), Ints{INT64_MIN + 1});
}

// From LiteRT on x86-64. A fused multiply-add makes this entry of the table 23849.
TEST(Int16Tables, RoundEachProduct) {
  EXPECT_EQ(in_tflite("EXP", {{quantized(int16, {1}, 0.00013F), {30464}}},
                      quantized(int16, {1}, 0.0022F)),
            Reals{23848});
}

}  // namespace
}  // namespace tilesim::test::one_node
