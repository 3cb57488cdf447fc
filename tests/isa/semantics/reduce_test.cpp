// What reductions compute, against values worked out by hand.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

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

int64_t sum_of_copies(int64_t code, int64_t copies, std::string_view modes) {
  return integers(
             fmt::format("int8, [{}]", code), kNone, "reduce",
             fmt::format("vreduce sum, y, a, [1], [{}], window_strides=[0], dst_type=int32, {}",
                         copies, modes),
             "int32", 1)
      .at(0);
}

TEST(Reduce, AnAccumulatorReachesOneFurtherBelowZeroThanAbove) {
  constexpr std::string_view kNarrow = "acc_bits=16, overflow=fault";
  EXPECT_EQ(sum_of_copies(127, 258, kNarrow), 32766);
  EXPECT_EQ(sum_of_copies(-128, 256, kNarrow), -32768);
  EXPECT_THAT(error_of<Fault>([&] { sum_of_copies(64, 512, kNarrow); }),
              HasSubstr("32704 + 64 does not fit"));
  EXPECT_THAT(error_of<Fault>([&] { sum_of_copies(127, 259, kNarrow); }),
              HasSubstr("32766 + 127 does not fit"));
  EXPECT_THAT(error_of<Fault>([&] { sum_of_copies(-128, 257, kNarrow); }),
              HasSubstr("-32768 + -128 does not fit"));
}

TEST(Reduce, TheDefaultAccumulatorHoldsSumsPastSixteenBits) {
  EXPECT_EQ(sum_of_copies(127, 259, "params=none"), 32893);
  EXPECT_EQ(sum_of_copies(-128, 257, "params=none"), -32896);
}

/// Reduces `values` in blocks of `size`, the last of which may be shorter. `head` is the mnemonic
/// with any operands that go before `dst`.
int64_t in_blocks(std::string_view head, std::string_view block, const Ints& values, int64_t size) {
  const int64_t count = std::ssize(values);
  std::string code;
  for (int64_t first = 0; first < count; first += size) {
    code += fmt::format("{} y, a + {}, [1], [{}], p1, acc=sums, start={}, finish={}\n", head, first,
                        std::min(size, count - first), first == 0, first + size >= count);
  }
  return integers("int8, " + bracketed(values), kNone, block, code, "int8", 1).at(0);
}

TEST(Reduce, BlocksOfAnySizeCombineByTheirOwnOperation) {
  for (int64_t size = 1; size <= 5; ++size) {
    const auto reduce = [&](const std::string& kind, const Ints& values) {
      return in_blocks("vreduce " + kind + ",", "reduce", values, size);
    };
    EXPECT_EQ(reduce("sum", {1, 2, 3, 4, 10}), 20) << size;
    EXPECT_EQ(reduce("max", {1, 2, 3, 4, 10}), 10) << size;
    EXPECT_EQ(reduce("max", {10, 4, 3, 2, 1}), 10) << size;
    EXPECT_EQ(reduce("min", {1, 2, 3, 4, 10}), 1) << size;
    EXPECT_EQ(reduce("sum", {100, 100, -100, -50}), 50) << size;  // 200 is no int8
  }
}

TEST(Reduce, TheOutputStageRunsOnceAfterTheLastBlock) {
  // The centred sum is 15, and the centred maximum 9.
  constexpr std::string_view kBlock = "reduce, src_zero=1, scale=2, dst_zero=-7";
  EXPECT_EQ(in_blocks("vreduce sum,", kBlock, {1, 2, 3, 4, 10}, 2), 23);
  EXPECT_EQ(in_blocks("vreduce max,", kBlock, {10, 2, 3, 4, 1}, 2), 11);
}

TEST(Reduce, AMeanWeighsBlocksByTheirElementsAndDividesOnce) {
  for (int64_t size = 1; size <= 5; ++size) {
    EXPECT_EQ(in_blocks("vmean", "mean, divisor=5", {1, 2, 3, 4, 10}, size), 4) << size;
    EXPECT_EQ(in_blocks("vmean", "mean, divisor=5", {100, 100, 100, -100, -110}, size), 18) << size;
  }
}

TEST(Reduce, AFloatSumGoesInAscendingOrder) {
  // 1e8 swallows the first 1 but, having cancelled, not the second.
  EXPECT_EQ(floats("float32, [1e8, 1, -1e8, 1]", kNone, "vreduce sum, y, a, [1], [4], type=float32",
                   "float32", 1),
            "[1]");
}

}  // namespace
}  // namespace tilesim::test
