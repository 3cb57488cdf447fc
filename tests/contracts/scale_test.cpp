// How well multiplier / 2^shift stands for a real factor, and how its results are rounded.

#include <cmath>
#include <numeric>

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// `codes` through a vconvert with these fields in its block.
Ints converted(DataType type, const Ints& codes, std::string_view fields,
               std::string_view rounding = "even") {
  constexpr std::string_view kKernel = R"(
    .block block, convert, {2}
    .input x, {0}, [{1}]
    .output y, {0}, [{1}]
    pload.near p1, r0, block
    load 0, x, [{1}]
    signal load, vector
    wait load, vector
    vconvert 0, 0, [{1}], p1, type={0}, round={3}
    signal vector, store
    wait vector, store
    store y, 0, [{1}]
    halt)";
  const std::string text = fmt::format(kKernel, name_of(type), codes.size(), fields, rounding);
  return values_of(run_text(text, {array_of(type, {std::ssize(codes)}, codes)}).outputs[0]);
}

/// The largest distance from the real product, in steps, over `count` codes from the lowest.
double worst_error(DataType type, int64_t count, int64_t zero, double factor,
                   std::string_view fields, std::string_view rounding) {
  Ints codes(count);
  std::iota(codes.begin(), codes.end(), bounds_of(type).min);
  const Ints results =
      converted(type, codes, fmt::format("src_zero={}, {}", zero, fields), rounding);
  double worst = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double real = factor * static_cast<double>(codes[i] - zero);
    worst = std::max(worst, std::fabs(static_cast<double>(results[i]) - real));
  }
  return worst;
}

TEST(Multiplier, ItsErrorGrowsWithTheValueAndStaysWithinTheBound) {
  constexpr std::string_view kThird = "multiplier=21845, shift=16";
  constexpr double kMiss = 1.0 / 3 - 21845.0 / 65536;
  // 32771 / 3 = 10923.67, which a multiplier of 31 bits gets right.
  EXPECT_EQ(converted(int16, {32767}, fmt::format("src_zero=-4, {}", kThird)), Ints{10923});
  EXPECT_EQ(converted(int16, {32767}, "src_zero=-4, scale=0.333333333333"), Ints{10924});
  for (const int64_t largest : {255, 65535}) {
    const double worst = worst_error(int16, largest + 1, -32768, 1.0 / 3, kThird, "even");
    EXPECT_LE(worst, kMiss * static_cast<double>(largest) + 0.5);
    EXPECT_EQ(worst > 0.5, largest == 65535);
  }
}

// int8 takes the SIMD kernels where they apply, and int16 the general path.
constexpr std::array kBothPaths = {int8, int16};

TEST(Multiplier, TinyHugeAndAlmostUnitFactorsWork) {
  for (const DataType type : kBothPaths) {
    const auto scaled = [&](const Ints& codes, int zero, double factor) {
      return converted(type, codes, fmt::format("src_zero={}, scale={}", zero, factor));
    };
    EXPECT_EQ(scaled({127}, -128, 0x1p-40), Ints{0});
    EXPECT_EQ(scaled({0, 1, -1}, 0, 0x1p20), (Ints{0, bounds_of(type).max, bounds_of(type).min}));
    EXPECT_EQ(scaled({100, -100}, 0, 1 - 0x1p-33), (Ints{100, -100}));
  }
  EXPECT_EQ(converted(int32, {3}, "scale=1048576"), Ints{3 << 20});
  EXPECT_EQ(converted(int64, {int64_t{3} << 40}, fmt::format("scale={}", 0x1p-40)), Ints{3});
}

TEST(Multiplier, EachRoundingSendsTiesItsOwnWay) {
  for (const DataType type : kBothPaths) {
    const auto halved = [&](std::string_view rounding) {
      return converted(type, {3, 5, -5, -3}, "scale=0.5", rounding);
    };
    EXPECT_EQ(halved("even"), (Ints{2, 2, -2, -2}));
    EXPECT_EQ(halved("away"), (Ints{2, 3, -3, -2}));
    EXPECT_EQ(halved("up"), (Ints{2, 3, -2, -1}));
    EXPECT_EQ(halved("floor"), (Ints{1, 2, -3, -2}));
    EXPECT_EQ(halved("trunc"), (Ints{1, 2, -2, -1}));
  }
}

TEST(Multiplier, RoundingTwiceHasALargerBoundThanRoundingOnce) {
  for (const DataType type : kBothPaths) {
    // 5 / 2 = 2.5 goes up to 3, and 3 / 2 away to 2. -2.5 goes up to -2, which halves exactly.
    EXPECT_EQ(converted(type, {5, -5, -6}, "scale=0.25", "twice"), (Ints{2, -1, -2}));
    EXPECT_EQ(converted(type, {5, -5, -6}, "scale=0.25", "away"), (Ints{1, -1, -2}));
    const int64_t middle = bounds_of(type).min + 128;
    EXPECT_EQ(worst_error(type, 256, middle, 0.25, "scale=0.25", "away"), 0.5);
    EXPECT_EQ(worst_error(type, 256, middle, 0.25, "scale=0.25", "twice"), 0.75);
  }
}

}  // namespace
}  // namespace tilesim::test
