// Weights of 4 bits and with scales, on values that can be worked out by hand.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

// As int4, these are the rows 1 -2 7 0 and -8 0 -1 3.
constexpr std::string_view kPacked = "uint8, [0xE1, 0x07, 0x08, 0x3F]";

TEST(PackedWeights, AreSignedOrNotAndMayBeginInTheHighHalf) {
  const auto sums = [](std::string_view fields) {
    return integers(
        "int8, [1, 10, 100, 1]", kPacked, "matrix",
        fmt::format("mconv y, a, b, [2], {}, dst_type=int32, weight_strides=[2, 0, 0, 1]", fields),
        "int32", 2);
  };
  EXPECT_EQ(sums("[4], weight_type=int4"), (Ints{1 - 20 + 700, -8 - 100 + 3}));
  EXPECT_EQ(sums("[4], weight_type=uint4"), (Ints{1 + 140 + 700, 8 + 1500 + 3}));
  EXPECT_EQ(sums("[3], weight_type=int4, high_first=true"), (Ints{-2 + 70, -10 + 300}));
}

TEST(ScaledWeights, HaveAScaleAndAZeroPointForEachBlock) {
  // The inputs, then two scales for each output channel, and then as many zero points.
  const auto sums = [](std::string_view fields) {
    return floats(
        "float32, [1, 10, 100, 1000, 1, 2, 0.5, 4, 1, 0, -8, 2]", kPacked,
        fmt::format("mconv.scaled y, a, b, a + 16, [2], [4], type=float32, weight_type=int4, "
                    "weight_strides=[2, 0, 0, 1], scale_strides=[8, 4], {}",
                    fields),
        "float32", 2);
  };
  EXPECT_EQ(sums("block_size=2"), "[1381, 11596]");
  EXPECT_EQ(sums("block_size=4, block_offset=3"), "[1361, 11596]");
  EXPECT_EQ(sums("block_size=4, zero=1"), "[-430, 890.5]");
  EXPECT_EQ(sums("block_size=2, weight_zeros=a + 32, zero_type=float32, zero_strides=[8, 4]"),
            "[1370, 2840]");
}

TEST(ScaledWeights, AreRoundedToTheTypeOfTheInput) {
  // 7 * 1.0078125 is 7.0546875, which lies between two bfloat16.
  EXPECT_EQ(floats("bfloat16, [1, 1.0078125]", "int8, [7]",
                   "mconv.scaled y, a, b, a + 2, [1], [1], dst_type=float32, src_type=bfloat16, "
                   "scale_type=bfloat16",
                   "float32", 1),
            "[7.0625]");
}

TEST(NarrowFloats, TakeHalfTheTimeAt8BitsAndEnergyByTheirBits) {
  const auto product = [](std::string_view type) {
    return stats_of(fmt::format("mconv 0, 0x4000, 0x8000, [1, 64, 16], [1, 64, 16], type={}", type))
        .events.of(Unit::matrix);
  };
  EXPECT_EQ(product("bfloat16").work, product("float32").work);
  EXPECT_EQ(product("float8e4m3fn").work * 2, product("float32").work);
  EXPECT_EQ(product("float32").float_macs, 64 * 16 * 16);
  EXPECT_EQ(product("bfloat16").float_macs, 64 * 16 * 16 / 2);
  EXPECT_EQ(product("float8e5m2").float_macs, 64 * 16 * 16 / 4);
}

}  // namespace
}  // namespace tilesim::test
