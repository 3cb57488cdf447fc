// Where cycles go, worked out by hand from docs/design/timing.md. "3-5" means from cycle 3 up to 5.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

/// Traffic, compute, setup and the total of a load followed by an Abs. The setup is 20: the
/// sequencer takes 8 to issue the load, which starts in 1, the Abs in 10, and the halt takes 1.
Ints split_of_abs(int64_t bytes, Changes changes = {}) {
  changes.insert(changes.end(), {"memory.latency=0", "vector.startup=10"});
  const OperatorStats stats = stats_of(
      fmt::format("wait load, vector\n vabs 0, 0, [{0}]\n load 0, 0, [{0}]\n signal load, vector",
                  bytes),
      changes);
  return {stats.traffic.count, stats.compute.count, stats.setup.count, stats.cycles().count};
}

TEST(Cost, SplitsIntoTrafficComputeAndSetup) {
  EXPECT_EQ(split_of_abs(4096), (Ints{256, 128, 20, 404}));
}

TEST(Cost, AHiddenTransferCostsNobodyAndAnExposedOneItsOwner) {
  // The fill works 7-107. The load is under way 7-295.
  const Report report = run_text(
                            ".memory 4KiB\n.operator a\n vfill 8192, 0, [3200]\n.operator b\n load "
                            "0, 0, [4096]\n halt")
                            .report;
  const OperatorStats& a = report.operators.at(0).stats;
  const OperatorStats& b = report.operators.at(1).stats;
  EXPECT_EQ((Ints{a.compute.count, a.traffic.count, a.setup.count}), (Ints{100, 0, 7}));
  EXPECT_EQ((Ints{b.compute.count, b.traffic.count, b.setup.count}), (Ints{0, 188, 1}));
}

TEST(Cost, SetupBoundsASmallTensorAndTheRatesALargeOne) {
  EXPECT_EQ(split_of_abs(16), (Ints{1, 1, 20, 22}));
  EXPECT_EQ(split_of_abs(16, {"memory.bytes_per_cycle=32", "vector.lanes=64"}),
            (Ints{1, 1, 20, 22}));
  EXPECT_EQ(split_of_abs(4096, {"memory.bytes_per_cycle=32"}), (Ints{128, 128, 20, 276}));
  EXPECT_EQ(split_of_abs(4096, {"vector.lanes=64"}), (Ints{256, 64, 20, 340}));
}

/// The compute cycles of sum, mean, max and min.
Ints reductions(std::string_view operands, const Changes& changes) {
  Ints compute;
  for (const std::string_view head : {"vreduce sum,", "vmean", "vreduce max,", "vreduce min,"}) {
    compute.push_back(
        stats_of(fmt::format("{} 4096, 0, {}", head, operands), changes).compute.count);
  }
  return compute;
}

TEST(Cost, SixteenValuesJoinInFourStepsAsATreeAndFifteenInTurn) {
  // A step reads them before that, and one writes the result after it.
  EXPECT_EQ(reductions("[1], [16]", {}), Ints(4, 1 + 4 + 1));
  EXPECT_EQ(reductions("[1], [16]", {"vector.reduce_tree=false"}), Ints(4, 1 + 15 + 1));
}

TEST(Cost, ASlowerWideningAddChangesOnlySumsAndMeans) {
  EXPECT_EQ(reductions("[1], [16]", {"vector.sum_cycles=3"}), (Ints{3 * 5 + 1, 3 * 5 + 1, 6, 6}));
  // With the lanes along the results there are 16 steps and nothing to join.
  EXPECT_EQ(reductions("[32], [16], src_strides=[1], window_strides=[32]",
                       {"vector.sum_cycles=3", "vector.reduce_tree=false"}),
            (Ints{3 * 16 + 1, 3 * 16 + 1, 17, 17}));
  EXPECT_EQ(stats_of("vadd 0, 0, 32, [32]", {"vector.sum_cycles=3"}).compute.count, 1);
}

TEST(Cost, AnAbsPaysForItsBlockAndForEachRow) {
  const Changes wide = {"vector.lanes=256"};
  EXPECT_EQ(cycles("vabs 0, 0, [16, 16]", wide) - cycles("vabs 0, 0, [256]", wide), 15);

  const auto looped = [&](int64_t rows) {
    constexpr std::string_view kLoop = R"(
      pload.near p1, r0, 0
      li r2, {0}
      row: vabs r1, r1, [256 / {0}], p1
      addi r1, r1, 256 / {0}
      loop r2, row)";
    const OperatorStats stats = stats_of(fmt::format(kLoop, rows), wide);
    return Ints{stats.instructions, stats.compute.count, stats.setup.count};
  };
  // The block arrives at 38, the Abs starts in 4, and the halt takes 1.
  EXPECT_EQ(looped(1), (Ints{6, 1, 43}));
  // A trip takes 4 to fetch the Abs, 1 for the addi and 2 for the branch; 1 of the 7 is compute.
  EXPECT_EQ(looped(16), (Ints{6 + 15 * 3, 1 + 15, 43 + 15 * 6}));
}

/// The cycles of an Abs whose block lies at `distance` and is loaded by `load`.
int64_t abs_cycles(int64_t distance, std::string_view load) {
  constexpr std::string_view kKernel = R"(
    .output y, int8, [1]
    .block block, abs, address={}, src_zero=5, scale=0.5
    {}
    vfill 0, 1, [1]
    vabs 0, 0, [1], p1
    signal vector, store
    wait vector, store
    store y, 0, [1]
    halt)";
  const RunResult result = run_text(fmt::format(kKernel, distance, load));
  EXPECT_EQ(values_of(result.outputs[0]), Ints{2}) << distance << ": " << load;
  return result.report.cycles().count;
}

TEST(Cost, AFarLoadCostsExactlyItsAddressInstructions) {
  const int64_t near = abs_cycles(64, "pload.near p1, r0, block");
  // The request goes out at 2 and the block arrives at 38; vabs 38-43; store 43-77, issued at 43.
  EXPECT_EQ(near, 78);
  EXPECT_EQ(abs_cycles(2048, "pload.near p1, r0, block"), near);
  for (const int64_t distance : {64, 2048, 1 << 20}) {
    const std::string one = fmt::format("li r1, {}\n", distance);
    const std::string three =
        fmt::format("li r1, {}\n add r1, r1, r1\n addi r1, r1, 8\n", distance / 2 - 4);
    EXPECT_EQ((Ints{cycles(one) - cycles(""), cycles(three) - cycles("")}), (Ints{1, 3}));
    EXPECT_EQ(abs_cycles(distance, one + "pload.far p1, r1"), near + 1);
    EXPECT_EQ(abs_cycles(distance, three + "pload.far p1, r1"), near + 3);
  }
}

TEST(Cost, AFarLoadBehindOtherWorkCostsNothingMore) {
  const std::string busy = "vfill 4096, 0, [3200]\n";
  EXPECT_EQ(abs_cycles(1 << 20, busy + "li r1, block\n pload.far p1, r1"),
            abs_cycles(64, busy + "pload.near p1, r0, block"));
}

TEST(Cost, ThreeKindsOverTheSameValuesAreThreeReductions) {
  // The first is issued at 5. Each starts in 4, and then takes 8 steps, a tree of 5 and a write.
  const OperatorStats stats = stats_of(R"(
    vreduce sum, 4096, 0, [1], [256]
    vreduce max, 4097, 0, [1], [256]
    vreduce min, 4098, 0, [1], [256])");
  EXPECT_EQ((Ints{stats.instructions, stats.compute.count, stats.setup.count}),
            (Ints{3 + 1, 3 * 14, 5 + 3 * 4 + 1}));
}

}  // namespace
}  // namespace tilesim::test
