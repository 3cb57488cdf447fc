// What instructions compute, against values worked out by hand.

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

/// Runs `code` with the constants `a` and `b` ("type, [values]") at the scratchpad symbols of those
/// names, and the block in p1. Gives what it leaves at `y`.
Array evaluate(std::string_view a, std::string_view b, std::string_view block,
               std::string_view code, std::string_view type, int64_t count) {
  return run_text(fmt::format(R"(
    .output result, {4}, [{5}]
    .block block, {2}
    .data a_values
      .values {0}
      .hex "{6}"
    .data b_values
      .values {1}
      .hex "{6}"
    .buffer a, 128
    .buffer b, 128
    .buffer y, 128
    .buffer sums, 128
    pload.near p1, r0, block
    load a, a_values, [128]
    load b, b_values, [128]
    signal load, sequencer
    wait load, sequencer
    {3}
    signal matrix, store
    signal vector, store
    wait matrix, store
    wait vector, store
    store result, y, [{5}], type={4}
    halt)",
                              a, b, block, code, type, count, std::string(256, '0')))
      .outputs.at(0);
}

Ints integers(std::string_view a, std::string_view b, std::string_view block, std::string_view code,
              std::string_view type, int64_t count) {
  return values_of(evaluate(a, b, block, code, type, count));
}

std::string floats(std::string_view a, std::string_view b, std::string_view code,
                   std::string_view type, int64_t count) {
  const Array result = evaluate(a, b, "convert, src_zero=1", code, type, count);
  return preview(result.element, result.data);
}

constexpr std::string_view kNone = "int8, [0]";

TEST(Vector, AbsCentresWidensAndClampsLast) {
  EXPECT_EQ(integers("int8, [1, 5, 21, -128]", kNone, "abs, src_zero=5, scale=2, dst_zero=-128",
                     "vabs y, a, [4], p1", "int8", 4),
            (Ints{-120, -128, -96, 127}));
  EXPECT_EQ(integers("int16, [-32768, -7]", kNone, "abs", "vabs y, a, [2], type=int16", "int16", 2),
            (Ints{32767, 7}));
}

TEST(Vector, BinaryScalesEachSourceAndTheResult) {
  // 0.5 (10 - 2) + 0.25 (10 + 2) = 7, which is code 14 + 1 at scale 0.5.
  EXPECT_EQ(integers("int8, [10]", "int8, [10]",
                     "binary, src_zero=2, src_scale=0.5, src2_zero=-2, src2_scale=0.25, widen=4, "
                     "scale=0.125, dst_zero=1",
                     "vadd y, a, b, [1], p1", "int8", 1),
            Ints{15});
}

TEST(Vector, EachBinaryOperationOnIntegers) {
  const auto apply = [](std::string_view mnemonic, std::string_view rounding) {
    return integers("int32, [7, -7, 2000000000]", "int32, [2, 2, 3]", "binary",
                    fmt::format("{} y, a, b, [3], type=int32, round={}", mnemonic, rounding),
                    "int32", 3);
  };
  EXPECT_EQ(apply("vsub", "even"), (Ints{5, -9, 1999999997}));
  EXPECT_EQ(apply("vmul", "even"), (Ints{14, -14, INT32_MAX}));
  EXPECT_EQ(apply("vdiv", "trunc"), (Ints{3, -3, 666666666}));
  EXPECT_EQ(apply("vdiv", "floor"), (Ints{3, -4, 666666666}));
  EXPECT_EQ(apply("vmax", "even"), (Ints{7, 2, 2000000000}));
  EXPECT_EQ(apply("vmin", "even"), (Ints{2, -7, 3}));
  EXPECT_EQ(apply("vshl", "even"), (Ints{28, -28, INT32_MAX}));
  EXPECT_EQ(apply("vshr", "away"), (Ints{2, -2, 250000000}));
}

TEST(Vector, AStrideOfZeroBroadcasts) {
  EXPECT_EQ(
      integers("int8, [1, 2]", "int8, [10, 20, 30]", "binary",
               "vadd y, a, b, [2, 3], dst_strides=[3, 1], src_strides=[1, 0], src2_strides=[0, 1]",
               "int8", 6),
      (Ints{11, 21, 31, 12, 22, 32}));
}

TEST(Vector, WideAndBooleanTypesKeepTheirRange) {
  EXPECT_EQ(integers("int64, [0x7000000000000000, -0x100000000]", "int64, [0x7000000000000000, -1]",
                     "binary", "vadd y, a, b, [2], type=int64", "int64", 2),
            (Ints{INT64_MAX, -0x100000001}));
  EXPECT_EQ(integers("int8, [-3, 0, 9]", kNone, "abs", "vabs y, a, [3], dst_type=bool", "bool", 3),
            (Ints{1, 0, 1}));
}

TEST(Vector, FloatArithmeticRoundsToItsType) {
  EXPECT_EQ(floats("float32, [1, -1, 0]", "float32, [3, 0, 0]", "vdiv y, a, b, [3], type=float32",
                   "float32", 3),
            "[0.33333334, -inf, nan]");
  EXPECT_EQ(floats("float16, [2048, 2048, 65504]", "float16, [1, 3, 16]",
                   "vadd y, a, b, [3], type=float16", "float16", 3),
            "[2048, 2052, inf]");
  EXPECT_EQ(floats("float32, [-0.0, -inf]", kNone, "vabs y, a, [2], type=float32", "float32", 2),
            "[0, inf]");
  EXPECT_EQ(floats(kNone, kNone, "vfill y, 1, [2], type=float16", "float16", 2), "[1, 1]");
}

TEST(Vector, ConvertsBetweenFloatsAndIntegers) {
  EXPECT_EQ(integers("float32, [0.5, 1.5, -2.5, 1e30, nan]", kNone, "convert, dst_zero=1, min=-100",
                     "vconvert y, a, [5], p1, src_type=float32", "int8", 5),
            (Ints{1, 3, -1, 127, -100}));
  EXPECT_EQ(
      floats("uint8, [0, 255]", kNone, "vconvert y, a, [2], p1, float32, uint8", "float32", 2),
      "[-1, 254]");
}

TEST(Vector, CountsZerosLooksUpScalesAndAccumulates) {
  EXPECT_EQ(
      integers("int16, [0, 1, 256, -1]", kNone, "abs", "vclz y, a, [4], src_type=int16", "int8", 4),
      (Ints{16, 15, 7, 0}));
  EXPECT_EQ(integers("int8, [1, -1, 0]", "int16, [300, 400, 500]", "lookup, first_index=-1",
                     "vlookup y, a, b, [3], 3, p1, dst_type=int16", "int16", 3),
            (Ints{500, 300, 400}));
  EXPECT_EQ(integers("int32, [10, 10]", "int32, [3, 1, -1, 0]", "scale, dst_zero=1",
                     "vscale y, a, b, [2], p1, src_type=int32, src2_type=int64", "int8", 2),
            (Ints{16, -9}));
  EXPECT_EQ(
      integers("int8, [3, 4]", "int8, [5, -6]", "mac, src_zero=1, src2_zero=2",
               "vfill y, 100, [2], int32\n vmac y, a, b, [2], p1, dst_type=int32", "int32", 2),
      (Ints{106, 76}));
}

TEST(Reduce, RemovesTheZeroPointFromEveryElement) {
  const auto apply = [](std::string_view kind) {
    return integers("int8, [6, 7, 8, -7, -3, -9]", kNone, "reduce, src_zero=5",
                    fmt::format("vreduce {}, y, a, [2], [3], p1, src_strides=[3]", kind), "int8",
                    2);
  };
  EXPECT_EQ(apply("sum"), (Ints{6, -34}));
  EXPECT_EQ(apply("max"), (Ints{3, -8}));
  EXPECT_EQ(apply("min"), (Ints{1, -14}));
}

TEST(Reduce, PartsCombineBeforeTheOutputStage) {
  EXPECT_EQ(integers("int8, [100, 100, 100]", "int8, [-100, -110]", "mean, divisor=5",
                     "vmean y, a, [1], [3], p1, acc=sums, finish=false\n"
                     "vmean y, b, [1], [2], p1, acc=sums, start=false",
                     "int8", 1),
            Ints{18});
}

TEST(Reduce, AFloatSumGoesInAscendingOrder) {
  // 1e8 swallows the first 1 but, having cancelled, not the second.
  EXPECT_EQ(floats("float32, [1e8, 1, -1e8, 1]", kNone, "vreduce sum, y, a, [1], [4], type=float32",
                   "float32", 1),
            "[1]");
}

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

}  // namespace
}  // namespace tilesim::test
