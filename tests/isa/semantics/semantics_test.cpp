// What the elementwise instructions compute, against values worked out by hand.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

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

TEST(Vector, SignComparesWideWithTheZeroPoint) {
  EXPECT_EQ(integers("int8, [-128, 126, 127]", kNone, "sign, src_zero=127", "vsign y, a, [3], p1",
                     "int8", 3),
            (Ints{-1, -1, 0}));
  EXPECT_EQ(integers("uint8, [127, 128, 255]", kNone, "sign, src_zero=128",
                     "vsign y, a, [3], p1, int16, uint8", "int16", 3),
            (Ints{-1, 0, 1}));
  EXPECT_EQ(integers("int64, [-0x7FFFFFFFFFFFFFFF, 0x100000005]", kNone, "sign, src_zero=5",
                     "vsign y, a, [2], p1, src_type=int64", "int8", 2),
            (Ints{-1, 1}));
}

TEST(Vector, RoundsFloatsToWholeNumbersByEachRule) {
  const auto rounded = [](const std::string& rule) {
    return floats("float32, [2.5, -2.5, 3.5, -0.25, 8388607.5, nan]", kNone,
                  "vround y, a, [6], type=float32, round=" + rule, "float32", 6);
  };
  EXPECT_EQ(rounded("even"), "[2, -2, 4, -0, 8388608, nan]");
  EXPECT_EQ(rounded("away"), "[3, -3, 4, -0, 8388608, nan]");
  EXPECT_EQ(rounded("twice"), rounded("away"));
  EXPECT_EQ(rounded("up"), "[3, -2, 4, -0, 8388608, nan]");
  EXPECT_EQ(rounded("floor"), "[2, -3, 3, -1, 8388607, nan]");
  EXPECT_EQ(rounded("trunc"), "[2, -2, 3, -0, 8388607, nan]");
  EXPECT_EQ(floats("float32, [1e30, -inf]", kNone, "vround y, a, [2], type=float32", "float32", 2),
            "[1e+30, -inf]");
}

TEST(Vector, RootsExponentialsAndLogarithmsCoverTheirEdges) {
  const auto apply = [](const std::string& mnemonic, const std::string& values) {
    return floats("float32, " + values, kNone, mnemonic + " y, a, [5], type=float32", "float32", 5);
  };
  EXPECT_EQ(apply("vsqrt", "[2, 0.25, -0.0, -1, inf]"), "[1.4142135, 0.5, -0, nan, inf]");
  EXPECT_EQ(apply("vexp", "[1, 0, -103.5, 89, -inf]"), "[2.7182817, 1, 1e-45, inf, 0]");
  EXPECT_EQ(apply("vlog", "[2, 1, -0.0, -1, inf]"), "[0.6931472, 0, -inf, nan, inf]");
  // 1.41421 is 1448.15 steps of 2^-10.
  EXPECT_EQ(floats("float16, [2]", kNone, "vsqrt y, a, [1], type=float16", "float16", 1),
            "[1.4140625]");
}

TEST(Vector, EachComparisonOnIntegersAndFloats) {
  // The pairs are below, equal and above, and for floats then NaN and the two zeros.
  const std::map<std::string, Ints> expected = {{"eq", {0, 1, 0, 0, 1}}, {"ne", {1, 0, 1, 1, 0}},
                                                {"lt", {1, 0, 0, 0, 0}}, {"le", {1, 1, 0, 0, 1}},
                                                {"gt", {0, 0, 1, 0, 0}}, {"ge", {0, 1, 1, 0, 1}}};
  for (const auto& [test, bools] : expected) {
    const std::string compare = "vcompare " + test + ", y, a, b, ";
    EXPECT_EQ(integers("float32, [-1, 2, inf, nan, -0.0]", "float16, [1, 2, 3, nan, 0]", "abs",
                       compare + "[5], float32, float16", "bool", 5),
              bools)
        << test;
    EXPECT_EQ(integers("int64, [-1, 200, 0x100000000]", "uint8, [255, 200, 1]", "abs",
                       compare + "[3], int64, uint8", "bool", 3),
              Ints(bools.begin(), bools.begin() + 3))
        << test;
  }
}

TEST(Vector, SelectMovesBitsWhereTheMaskIsNotZero) {
  // The mask follows the values of `a`. Arithmetic would change the first, a signalling NaN.
  EXPECT_EQ(integers("int32, [0x7F800001, 2, 3, 0x00800001]", "int32, [-7]", "abs",
                     "vselect y, a, b, a + 12, [3], float32, src2_strides=[0]", "int32", 3),
            (Ints{0x7F800001, -7, 3}));
}

TEST(Vector, AComparisonFeedsASelectWithDefaultStrides) {
  // Rows of three int64 take 32 bytes, and those of the mask 16.
  EXPECT_EQ(integers("int64, [1, 9, 3, 0, 9, 5, 9, 0]", "int64, [8, 2, 8, 0, 4, 8, 6, 0]", "abs",
                     "vcompare lt, sums, a, b, [2, 3], type=int64\n"
                     "vselect y, a, b, sums, [2, 3], type=int64, dst_strides=[24, 8]",
                     "int64", 6),
            (Ints{1, 2, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace tilesim::test
