// What the matrix unit computes, against values worked out by hand or by a plain loop.

#include "isa/assembly/assembler.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

TEST(Matrix, TapsOutsideTheTileAddNothing) {
  // Centred, the row is [1, 2, 3] and the taps are [1, 10, 100].
  EXPECT_EQ(
      integers("uint8, [11, 12, 13]", "uint8, [6, 15, 105]", "matrix, src_zero=10, weight_zero=5",
               "mconv y, a, b, [1, 3, 1], [1, 3, 1], [1, 3], pad=[0, 1], params=p1, type=uint8, "
               "dst_type=int32",
               "int32", 3),
      (Ints{210, 321, 32}));
}

TEST(Matrix, DepthwiseKeepsChannelsApart) {
  // [1, 2, 3] with taps [1, -2], and [4, 5, 6] with taps [2, 1].
  EXPECT_EQ(integers("int8, [1, 4, 2, 5, 3, 6]", "int8, [1, 2, -2, 1]", "matrix",
                     "mdepthwise y, a, b, [1, 2, 2], [1, 3, 2], [1, 2], dst_strides=[2, 1], "
                     "src_strides=[2, 1], weight_strides=[1, 0, 2, 0]",
                     "int8", 4),
            (Ints{-3, 13, -4, 16}));
}

TEST(Matrix, ANarrowAccumulatorSaturatesTermByTerm) {
  // 100 + 100 stops at 127, and then -100 leaves 27; wrapping recovers the true 100.
  const auto apply = [](std::string_view overflow) {
    return integers("int8, [100, 100, -100]", "int8, [1, 1, 1]", "matrix",
                    fmt::format("mconv y, a, b, [1], [3], acc_bits=8, overflow={}", overflow),
                    "int8", 1);
  };
  EXPECT_EQ(apply("saturate"), Ints{27});
  EXPECT_EQ(apply("wrap"), Ints{100});
}

TEST(Matrix, SixteenBitSumsNeedTheWideAccumulator) {
  EXPECT_EQ(
      integers("int16, [32767, 32767, 32767]", "int16, [32767, 32767, 32767]", "matrix",
               "mconv y, a, b, [1], [3], type=int16, dst_type=int64, acc_bits=48", "int64", 1),
      Ints{3 * int64_t{32767} * 32767});
}

TEST(FloatMatrix, AddsInAscendingOrderWithTheBiasLast) {
  // 1e8 swallows what comes before it has cancelled. The list is two pixels of two
  // channels, and then two rows of two pixels; with those axes exchanged, the 2 would survive.
  constexpr std::string_view kOnes = "float32, [1, 1, 1, 1]";
  EXPECT_EQ(floats("float32, [1e8, 2, -1e8, 1]", kOnes,
                   "mconv y, a, b, [1], [1, 2, 2], [1, 2], type=float32, src_strides=[16, 8, 4]",
                   "float32", 1),
            "[1]");
  EXPECT_EQ(floats("float32, [1e8, 2, -1e8, 1]", kOnes,
                   "mconv y, a, b, [1], [2, 2, 1], [2, 2], type=float32, src_strides=[8, 4, 4]",
                   "float32", 1),
            "[1]");
  EXPECT_EQ(floats("float32, [1e8, -1e8]", kOnes, "mconv y, a, b, [1], [2], type=float32, bias=b",
                   "float32", 1),
            "[1]");
}

TEST(FloatMatrix, RoundsEachProductBeforeAddingIt) {
  // 4097 x 4097 = 16785409 rounds to 16785408; a fused multiply-add would leave 1.
  EXPECT_EQ(floats("float32, [-16785408, 4097]", "float32, [1, 4097]",
                   "mconv y, a, b, [1], [2], type=float32", "float32", 1),
            "[0]");
}

TEST(FloatMatrix, StartsFromPlusZeroAndSkipsTapsOutsideTheTile) {
  // Padding with zeros would make NaN of the infinite weights.
  EXPECT_EQ(floats("float32, [-0.0]", "float32, [inf, 1, inf]",
                   "mconv y, a, b, [1], [1], [1, 3], pad=[0, 1], type=float32", "float32", 1),
            "[0]");
}

TEST(FloatMatrix, HalvesAreSummedAsFloat32AlsoBetweenInstructions) {
  // In float16, 2048 + 1 would stay 2048.
  EXPECT_EQ(
      floats(
          "float16, [2048, 1, 1]", "float32, [1, 1, 1]",
          "mconv y, a, b, [1], [2], type=float16, weight_type=float32, acc=sums, finish=false\n"
          "mconv y, a + 4, b, [1], [1], type=float16, weight_type=float32, acc=sums, start=false",
          "float16", 1),
      "[2050]");
}

Array random_floats(Random& random, const Dims& shape, std::vector<float>& values) {
  for (int64_t i = 0; i < shape.product(); ++i) {
    values.push_back(static_cast<float>(random.between(-99999, 99999)) / 777);
  }
  return {DataType::float32, shape, copy_of(bytes_of(values))};
}

TEST(FloatMatrix, GivesTheBitsOfAPlainLoop) {
  constexpr std::string_view kKernel = R"(
    .input x, float32, [5, 6, 7]
    .input w, float32, [21, 2, 3, 7]
    .input b, float32, [21]
    .output y, float32, [3, 4, 21]
    load 0, x, [5, 6, 7]
    load 4096, w, [21 * 42]
    load 8192, b, [21]
    signal load, matrix
    wait load, matrix
    {} 0, 0, 4096, [3, 4, 21], [5, 6, 7], [2, 3], step=[2, 1], dilation=[1, 2], pad=[1, 2],
       weight_strides=[168, 84, 28, 4], bias=8192, type=float32
    signal matrix, store
    wait matrix, store
    store y, 0, [3, 4, 21]
    halt)";
  Random random(5);
  std::vector<float> x;
  std::vector<float> w;
  std::vector<float> b;
  const std::vector<Array> inputs = {random_floats(random, {5, 6, 7}, x),
                                     random_floats(random, {21, 2, 3, 7}, w),
                                     random_floats(random, {21}, b)};
  for (const bool depthwise : {false, true}) {
    std::vector<float> expected;
    for_each_index({3, 4, 21}, [&](const Dims& out) {
      float sum = 0;
      for_each_index({2, 3, depthwise ? 1 : 7}, [&](const Dims& tap) {
        const Dims in = {2 * out[0] - 1 + tap[0], out[1] - 2 + 2 * tap[1],
                         depthwise ? out[2] / 3 : tap[2]};
        if (in[0] < 0 || in[0] >= 5 || in[1] < 0 || in[1] >= 6) return;
        sum += x[in.dot({42, 7, 1})] * w[42 * out[2] + tap.dot({21, 7, 1})];
      });
      expected.push_back(sum + b[out[2]]);
    });
    const RunResult result =
        run_text(fmt::format(kKernel, depthwise ? "mdepthwise" : "mconv"), inputs);
    EXPECT_EQ(result.outputs[0].data, copy_of(bytes_of(expected))) << depthwise;
  }
}

TEST(FloatMatrix, TakesNothingOfTheIntegerOutputStage) {
  const auto refusal = [](const std::string& operands) {
    return error_of([&] { assemble("mconv 0, 0, 0, [1], [1], type=float32, " + operands); });
  };
  EXPECT_THAT(refusal("weight_type=int8"), HasSubstr("all integers or all floats"));
  EXPECT_THAT(refusal("dst_type=int32"), HasSubstr("all integers or all floats"));
  EXPECT_THAT(refusal("params=p1"), HasSubstr("params is p1; accepted with floats: none"));
  EXPECT_THAT(refusal("scales=0"), HasSubstr("per_channel is true"));
  EXPECT_THAT(refusal("bias=0, bias_type=int32"),
              HasSubstr("bias_type is int32; accepted: float16, float32"));
}

}  // namespace
}  // namespace tilesim::test
