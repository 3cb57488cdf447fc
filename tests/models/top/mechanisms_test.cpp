// The mechanisms that `default` does without. Counts are worked out by hand from
// docs/design/timing.md.

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/config/settings_file.h"
#include "isa/timing/compression.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

int64_t work(std::string_view code, const Changes& changes) {
  return stats_of(code, changes).compute.count;
}

// 64 pixels, 32 output channels, and 9 taps of 20 input channels.
constexpr std::string_view kConv = "mconv 0x8000, 0, 0x4000, [8, 8, 32], [10, 10, 20], [3, 3]";

TEST(Mechanisms, TheHostsCommandComesBeforeTheFirstFetch) {
  const OperatorStats stats = stats_of("", {"sequencer.startup=70"});
  EXPECT_EQ((Ints{stats.setup.count, stats.span().count}), (Ints{71, 71}));
}

TEST(Mechanisms, EachClassOfVectorInstructionHasItsOwnRate) {
  const Changes rates = {"vector.simple_cycles=2",    "vector.add_cycles=3",
                         "vector.multiply_cycles=5",  "vector.compare_cycles=7",
                         "vector.function_cycles=11", "vector.sum_cycles=13"};
  EXPECT_EQ(work("vabs 0, 0, [64]", rates), 2 * 2);
  EXPECT_EQ(work("vsub 0, 0, 32, [64]", rates), 2 * 3);
  EXPECT_EQ(work("vmul 0, 0, 32, [64]", rates), 2 * 5);
  EXPECT_EQ(work("vmin 0, 0, 32, [64]", rates), 2 * 7);
  EXPECT_EQ(work("vexp 0, 0, [16], type=float32", rates), 2 * 11);
  constexpr std::string_view kFourRows =
      ", 4096, 0, [32], [4], src_strides=[1], window_strides=[32]";
  EXPECT_EQ(work(fmt::format("vreduce max{}", kFourRows), rates), 4 * 7 + 2);
  EXPECT_EQ(work(fmt::format("vreduce sum{}", kFourRows), rates), 4 * 13 + 2);
}

TEST(Mechanisms, ShortRowsShareAStepOnWholeLines) {
  const Changes wide = {"vector.lanes=128", "vector.rows_per_step=4"};
  EXPECT_EQ(work("vabs 0, 0, [10, 3]", wide), 3);   // 4, 4 and 2 rows
  EXPECT_EQ(work("vabs 0, 0, [10, 33]", wide), 5);  // 48 bytes each, so two fit
  EXPECT_EQ(work("vabs 0, 0, [8, 16], src_strides=[256, 1]", wide), 8);  // all in bank 0
}

TEST(Mechanisms, AWriteCollidesWithReadsOfItsSectionUnlessAStepsDelayHelps) {
  const Changes ports = {"scratchpad.section_size=16KiB", "scratchpad.banks=4"};
  EXPECT_EQ(work("vabs 0x1000, 0, [256]", ports), 8);
  EXPECT_EQ(work("vabs 0x1010, 0, [256]", ports), 16);
  EXPECT_EQ(work("vabs 0x4010, 0, [256]", ports), 8);
  EXPECT_EQ(stats_of("vabs 0x1010, 0, [256]", ports).unit(Unit::vector).overheads.bank_conflicts,
            Cycles(8));
}

TEST(Mechanisms, LineBuffersHoldALineUntilItIsWritten) {
  // 6 x 6 windows of 3 x 3, over 8 x 8 pixels of 32 channels.
  constexpr std::string_view kPool =
      "vreduce max, 0x4000, 0, [6, 6, 32], [3, 3], src_strides=[256, 32, 1], "
      "window_strides=[256, 32]\n";
  const Changes buffered = {"vector.line_buffers=true"};
  EXPECT_EQ(work(kPool, {}), 36 * 9 + 36);
  EXPECT_EQ(work(kPool, buffered), 64);
  EXPECT_EQ(work(fmt::format("{0}{0}", kPool), buffered), 64 + 36);
  EXPECT_EQ(work(fmt::format("{0}signal from=vector, to=load\n wait from=vector, to=load\n"
                             "load 0, 0, [2048]\n"
                             "signal from=load, to=vector\n wait from=load, to=vector\n{0}",
                             kPool),
                 buffered),
            64 + 64);
}

TEST(Mechanisms, ABroadcastArrayOnlyLoadsItsWeights) {
  EXPECT_EQ(cycles(kConv, {"matrix.systolic=false", "matrix.startup=7"}), 9 + 7 + 16 + 36 * 64 + 1);
}

TEST(Mechanisms, OutputStationaryPassesStreamTheWholeSum) {
  EXPECT_EQ(cycles(kConv, {"matrix.dataflow=output_stationary"}), 9 + 30 + 4 * 2 * 180 + 1);
}

TEST(Mechanisms, SlowWeightsAndASlowOutputStageHoldTheArrayUp) {
  const OperatorStats weights = stats_of(kConv, {"matrix.weights_per_cycle=2"});
  EXPECT_EQ(weights.compute.count, 35 * 128 + 64);
  EXPECT_EQ(weights.unit(Unit::matrix).overheads.weight_load.count, 35 * 64);
  const Changes half = {"matrix.outputs_per_cycle=0.5"};
  const OperatorStats outputs = stats_of(kConv, half);
  EXPECT_EQ(outputs.compute.count, 64 * 32 * 2);
  EXPECT_EQ(outputs.unit(Unit::matrix).overheads.output_stage.count, 4096 - 36 * 64);
  EXPECT_EQ(work(fmt::format("{}, finish=false, acc=0xa000", kConv), half), 36 * 64);
}

TEST(Mechanisms, AnOutputStageCanStopTheArrayAndBeSlowOnNarrowPixels) {
  EXPECT_EQ(work(kConv, {"matrix.outputs_per_cycle=4", "matrix.overlap_outputs=false"}),
            36 * 64 + 64 * 32 / 4);
  const Changes narrow = {"matrix.narrow_output_cycles=50"};
  EXPECT_EQ(work("mconv 0x8000, 0, 0x4000, [64, 15], [64, 16]", narrow), 64 * 50);
  EXPECT_EQ(work("mconv 0x8000, 0, 0x4000, [64, 16], [64, 16]", narrow), 64);
}

TEST(Mechanisms, AShortRowOfPixelsTakesTheLeastTimeOfARow) {
  EXPECT_EQ(work(kConv, {"matrix.row_cycles=11"}), 36 * 8 * 11);
  EXPECT_EQ(work(kConv, {"matrix.row_cycles=8"}), 36 * 64);
}

TEST(Mechanisms, ASmallAccumulatorMemoryMakesTheWeightsComeAgain) {
  // It holds the sums of 8 pixels, and a pass's 10 rows of weights take longer than those.
  EXPECT_EQ(work(kConv, {"accumulator.size=512"}), (8 * 36 - 1) * 10 + 8);
  EXPECT_EQ(work(kConv, {"accumulator.size=4KiB"}), 36 * 64);
}

TEST(Mechanisms, TapsShareTheRowsOnlyInTheWaysThatTheArrayHas) {
  EXPECT_EQ(work(kConv, {"matrix.packed_taps=4"}), 2 * (3 * 5) * 64);  // 4 taps of 4 channels
  EXPECT_EQ(work("mconv 0, 0, 0, [8, 8, 16], [10, 10, 3], [3, 3]", {"matrix.packed_taps=1"}),
            9 * 64);
  EXPECT_EQ(
      work("mdepthwise 0, 0, 0, [8, 8, 32], [10, 10, 32], [3, 3]", {"matrix.depthwise_taps=4"}),
      2 * 3 * 64);
}

TEST(Mechanisms, PixelsComeInWholeBlocksAndWideOperandsTakeLonger) {
  EXPECT_EQ(work("mconv 0, 0, 0, [5, 7, 16], [5, 7, 16]", {"matrix.pixel_block=2"}), 6 * 8);
  EXPECT_EQ(work("mconv 0, 0, 0, [33, 16], [33, 16]", {"matrix.pixel_block=2"}), 36);
  EXPECT_EQ(work("mconv 0, 0, 0, [33, 16], [33, 16], src_type=int16", {"matrix.int16_cycles=2"}),
            66);
}

TEST(Mechanisms, APipelinedArrayHidesItsStartUpUnlessItNeedsTheResultBefore) {
  const Changes pipelined = {"matrix.pipelined=true"};
  constexpr std::string_view kFirst = "mconv 0x2000, 0, 0x1000, [64, 16], [64, 16]\n";
  EXPECT_EQ(cycles(fmt::format("{0}{0}", kFirst), pipelined), 9 + 46 + 64 + 64 + 1);
  EXPECT_EQ(cycles(fmt::format("{}mconv 0, 0x2000, 0x1000, [64, 16], [64, 16]", kFirst), pipelined),
            9 + 2 * (46 + 64) + 1);
  // One pixel takes a cycle, but the next weights need 16.
  constexpr std::string_view kShort = "mconv 0x2000, 0, 0x1000, [16], [16]\n";
  EXPECT_EQ(cycles(fmt::format("{0}{0}", kShort), pipelined), 9 + 16 + 46 + 1 + 1);
}

TEST(Mechanisms, BandwidthMayBeAFractionAndOnlyTheEndOfARunIsRounded) {
  EXPECT_EQ(cycles("load 0, 0, [256]", {"memory.bytes_per_cycle=3.72"}), 3 + 1 + 32 + 69 + 1);
  EXPECT_EQ(cycles("load 0, 0, [192]", {"memory.bytes_per_cycle=3"}), 3 + 1 + 32 + 64 + 1);
  EXPECT_EQ(cycles("load 0, 0, [3, 64], src_strides=[100, 1]", {"memory.bytes_per_cycle=3"}),
            3 + 1 + 32 + 3 * 22 + 1);
}

TEST(Mechanisms, MemoryInNanosecondsAndGigabytesGainsNothingFromTheClock) {
  const auto at = [](const char* clock) {
    return cycles("load 0, 0, [256]",
                  {"memory.latency=80 ns", "memory.bytes_per_cycle=4GB/s", clock});
  };
  EXPECT_EQ(at("clock_mhz=500"), 3 + 1 + 40 + 32 + 1);
  EXPECT_EQ(at("clock_mhz=1000"), 3 + 1 + 80 + 64 + 1);
}

TEST(Mechanisms, DuplexMemoryReadsWhileItWritesAndPostedWritesSkipTheLatency) {
  EXPECT_EQ(cycles("load 0, 0, [4096]\n store 8192, 8192, [4096]", {"memory.duplex=true"}),
            6 + 1 + 32 + 256 + 1);
  EXPECT_EQ(cycles("store 0, 0, [4096]", {"memory.posted_writes=true"}), 3 + 1 + 256 + 1);
}

TEST(Mechanisms, ConstantsTakeARouteOfTheirOwn) {
  const auto total = [](std::string_view code, const Changes& changes) {
    const std::string text = fmt::format(".memory 0x10000\n.data c\n.values int8, [{}]\n{}\nhalt",
                                         join(Ints(1024, 7)), code);
    return run_text(text, {}, changes).report.cycles().count;
  };
  const Changes flash = {"constants.bytes_per_cycle=2", "constants.latency=100"};
  EXPECT_EQ(total("load 0, c, [1024]", flash), 3 + 1 + 100 + 512 + 1);
  EXPECT_EQ(total("load 0, 0x8000, [1024]", flash), 3 + 1 + 32 + 64 + 1);
  EXPECT_EQ(total("load 0, c, [1024]\n store 0x8000, 0x8000, [4096]", flash),
            3 + 1 + 100 + 512 + 1);
  // 1024 equal bytes are stored in 130.
  EXPECT_EQ(
      total("load 0, c, [1024]", {"constants.bytes_per_cycle=1", "constants.compressed=true"}),
      3 + 1 + 32 + 130 + 1);
}

TEST(Mechanisms, TheBoundOfALoadFollowsItFromOneConstantToTheNext) {
  const std::string text = fmt::format(
      ".data a\n.values uint8, [{}]\n.data b\n.values int8, [{}]\nload 0, 0, [1088]\nhalt",
      join(Random(1).codes(DataType::uint8, 64)), join(Ints(1024, 7)));
  const Changes slow = {"constants.compressed=true", "memory.bytes_per_cycle=1"};
  EXPECT_EQ(run_text(text, {}, slow).report.total().bound.bandwidth().count, 64 + 130);
}

TEST(Mechanisms, LineBuffersGetNoLeadOnBytesThatTheUnitWaitsFor) {
  constexpr std::string_view kCode =
      "vreduce max, 0x8000, 0x4000, [64, 32], [1], src_strides=[0, 1]\n"  // 1 step in, 64 out
      "load 0, 0, [2048]\n signal from=load, to=vector\n wait from=load, to=vector\n"
      "vreduce max, 0x8000, 0, [32], [64], src_strides=[1], window_strides=[32]";
  EXPECT_EQ(work(kCode, {"vector.line_buffers=true"}), 64 + 64);
}

TEST(Mechanisms, MemoryInUnitsOfTimeSurvivesTheAssembler) {
  const Settings timed = machine({"memory.bytes_per_cycle=6.4GB/s", "constants.latency=80ns"});
  const Program program = assemble("halt", {.settings = timed});
  EXPECT_EQ(to_toml(assemble(disassemble(program)).settings), to_toml(timed));
  EXPECT_THAT(error_of([] { machine({"memory.bytes_per_cycle=8Gb/s"}); }), HasSubstr("GB/s"));
}

TEST(Compression, SizesFollowTheCodeAndNeverGrow) {
  EXPECT_EQ(compressed_size(Bytes(2048, 200)), 2 * (2 + 128));
  // Half are the commonest byte, at one bit. The others are 1 below it, at two.
  Bytes two(1024, 9);
  std::fill_n(two.begin(), 512, 8);
  two[0] = 9;
  EXPECT_EQ(compressed_size(two), 2 + ceil_div(513 + 2 * 511, 8));
  Bytes all(1024);
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint8_t>(i);
  EXPECT_EQ(compressed_size(all), 1024);
  EXPECT_EQ(compressed_size({}), 0);
}

}  // namespace
}  // namespace tilesim::test
