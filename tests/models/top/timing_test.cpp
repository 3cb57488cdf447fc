// Cycle counts worked out by hand from docs/design/timing.md. A comment "3-5" means from cycle 3 up
// to 5.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

TEST(Timing, TheHaltCostsACycle) { EXPECT_EQ(cycles(""), 1); }

TEST(Timing, ATakenBranchPaysThePenalty) {
  constexpr std::string_view kLoop = "li r1, 3\n top: nop\n loop r1, top";
  EXPECT_EQ(cycles(kLoop), 1 + 3 * 2 + 2 + 1);
  EXPECT_EQ(cycles(kLoop, {"sequencer.branch_penalty=10", "sequencer.words_per_cycle=1"}),
            2 + 3 * 3 + 20 + 1);
}

TEST(Timing, TheAbsExampleTakesWhatTheManualSays) {
  const Report report = run_text(read_text(source_path("examples/kernels/abs.s"))).report;
  const OperatorStats total = report.total();
  EXPECT_EQ((Ints{total.compute.count, total.traffic.count, total.setup.count}),
            (Ints{16, 94, 12}));
  EXPECT_EQ((Ints{total.bytes_read, total.bytes_written, total.instructions}),
            (Ints{264, 240, 10}));
  const UnitReport vector = report.total().unit(Unit::vector);
  EXPECT_EQ(vector.busy.count, 20);
  EXPECT_EQ(vector.stalled[index_of(waiting_for(Unit::load))].count, 53 - 7);
  const UnitReport sequencer = report.total().unit(Unit::sequencer);
  EXPECT_EQ(sequencer.stalled[index_of(Stall::params)].count, 37 - 11);
  EXPECT_EQ(report.idle(Unit::sequencer).count, 0);
}

TEST(Timing, ALoadPaysFetchStartupLatencyAndBandwidth) {
  EXPECT_EQ(cycles("load 0, 0, [4096]"), 3 + 1 + 32 + 256 + 1);
  EXPECT_EQ(cycles("load 0, 0, [4096]", {"memory.bytes_per_cycle=4", "memory.latency=100"}),
            3 + 1 + 100 + 1024 + 1);
}

TEST(Timing, RequestsInFlightLimitALongLatency) {
  // Four bursts of 64 bytes, each sent when the one before has been answered.
  EXPECT_EQ(cycles("load 0, 0, [256]", {"dma.requests_in_flight=1"}), 3 + 1 + 4 * (32 + 4) + 1);
}

TEST(Timing, ShortRunsWasteBeatsAndPaddedRowsTakeACycleEach) {
  EXPECT_EQ(cycles("load 0, 0, [8, 17], src_strides=[100, 1]"), 3 + 1 + 32 + 8 * 2 + 1);
  EXPECT_EQ(cycles("load 0, 0, [1000, 3]"), 3 + 1 + 1000 + 1);
}

TEST(Timing, OneTransferHidesTheNextOnesLatency) {
  EXPECT_EQ(cycles("load 0, 0, [256]\n load 256, 256, [256]"), 3 + 1 + 32 + 2 * 16 + 1);
}

TEST(Timing, LoadsAndStoresShareTheBandwidth) {
  EXPECT_EQ(cycles("load 0, 0, [4096]\n store 8192, 8192, [4096]"), 3 + 1 + 32 + 2 * 256 + 1);
}

TEST(Timing, VectorStepsFollowRowsAndTheWidestType) {
  const auto work = [](std::string_view operands) {
    return cycles(fmt::format("vabs {}", operands)) - 4 - 4 - 1;
  };
  EXPECT_EQ(work("0, 0, [256]"), 8);
  EXPECT_EQ(work("0, 0, [16, 16]"), 16);
  EXPECT_EQ(work("0, 0, [3, 33]"), 3 * 2);
  EXPECT_EQ(work("0, 0, [256], dst_type=int32"), 32);
  EXPECT_EQ(work("0, 0, [32], src_strides=[256]"), 32);  // every element in bank 0
}

TEST(Timing, SourcesInTheSameBanksTakeTurns) {
  EXPECT_EQ(cycles("vadd 0, 0, 4096 + 32, [4096]"), 5 + 4 + 128 + 1);
  EXPECT_EQ(cycles("vadd 0, 0, 4096 + 16, [4096]"), 5 + 4 + 256 + 1);
  EXPECT_EQ(cycles("vadd 0, 0, 4096 + 32, [4096]", {"scratchpad.banks=1"}), 5 + 4 + 512 + 1);
}

TEST(Timing, AReductionAddsATreeOnlyAlongItsWindow) {
  EXPECT_EQ(cycles("vreduce sum, 4096, 0, [4], [64]"), 5 + 4 + 4 * (2 + 5) + 1 + 1);
  EXPECT_EQ(cycles("vreduce sum, 4096, 0, [64], [4], src_strides=[1], window_strides=[64]"),
            5 + 4 + 4 * 2 + 2 + 1);
}

TEST(Timing, ALookUpIsChargedPerIndex) {
  EXPECT_EQ(cycles("vlookup 0, 0, 0, [64], src_type=uint8"), 4 + 4 + 16 + 1);
}

TEST(Timing, TheArrayStreamsPixelsOncePerPass) {
  // 9 taps x 2 for the input channels x 2 for the output channels; 16 to load, 30 to fill and
  // drain.
  constexpr std::string_view kConv = "mconv 0, 0, 0, [8, 8, 32], [10, 10, 20], [3, 3]";
  EXPECT_EQ(cycles(kConv), 9 + 46 + 36 * 64 + 1);
  EXPECT_EQ(cycles(kConv, {"matrix.preload_weights=false"}), 9 + 36 * (46 + 64) + 1);
  EXPECT_EQ(cycles("mconv 0, 0, 0, [8, 8, 16], [10, 10, 3], [3, 3]"),
            9 + 46 + 2 * 64 + 1);  // 5 taps a pass
  EXPECT_EQ(cycles("mconv 0, 0, 0, [16], [64]"),
            9 + 46 + 3 * 16 + 1 + 1);  // bound by loading weights
  EXPECT_EQ(cycles("mconv 0, 0, 0, [64], [5]"), 9 + 46 + 3 * 5 + 1 + 1);  // into 5 rows
  EXPECT_EQ(cycles("mdepthwise 0, 0, 0, [8, 8, 32], [10, 10, 32], [3, 3]"), 9 + 16 + 18 * 64 + 1);
}

TEST(Timing, FloatsSlowTheArrayButNotTheLoadingOfWeights) {
  constexpr std::string_view kConv =
      "mconv 0, 0, 0, [8, 8, 32], [10, 10, 20], [3, 3], type=float16";
  EXPECT_EQ(cycles(kConv), 9 + 16 + 4 * 30 + 36 * 4 * 64 + 1);
  EXPECT_EQ(cycles(kConv, {"matrix.float_cycles=1"}), 9 + 46 + 36 * 64 + 1);
  EXPECT_EQ(cycles("mconv 0, 0, 0, [16], [64], type=float32"), 9 + 16 + 4 * 30 + 3 * 16 + 4 + 1);
}

TEST(Timing, CompareAndSelectGoAtTheRateOfTheirValues) {
  // With so many banks, operands at different addresses never meet.
  const auto work = [](std::string_view code) {
    return stats_of(code, {"scratchpad.banks=1024"}).compute.count;
  };
  EXPECT_EQ(work("vcompare lt, 0, 1024, 2048, [64], type=float32"), 8);
  EXPECT_EQ(work("vselect 0, 1024, 2048, 4096, [64], type=float32"), 8);
  EXPECT_EQ(work("vselect 0, 1024, 1024, 1024, [64]"), 2 * 3);  // three sources in the same banks
}

TEST(Timing, AFullQueueHoldsUpTheSequencer) {
  // The fills run 3-107, 107-211 and 211-315. With room for one, the third is issued at 107.
  constexpr std::string_view kCode =
      "vfill 0, 0, [3200]\n vfill 0, 0, [3200]\n vfill 0, 0, [3200]\n load 8192, 0, [4096]";
  EXPECT_EQ(cycles(kCode), 315 + 1);
  EXPECT_EQ(cycles(kCode, {"sequencer.queue_depth=1"}), 107 + 3 + 1 + 32 + 256 + 1);
}

}  // namespace
}  // namespace tilesim::test
