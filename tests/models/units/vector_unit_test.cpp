#include "models/units/vector_unit.h"

#include "tests/support/unit_bench.h"

namespace tilesim::test {
namespace {

using VectorUnitBench = UnitBench<VectorUnit>;

TEST_F(VectorUnitBench, InstructionsFollowEachOtherWithStartUpAndAStepForEach32Bytes) {
  scratchpad.bytes[255] = static_cast<uint8_t>(-3);
  run_code("vabs 1024, 0, [256]\n vfill 2048, 9, [33]");
  EXPECT_EQ(taken, (Ints{0, 4 + 8}));
  EXPECT_EQ(ends, (Ints{12, 12 + 4 + 2}));
  EXPECT_EQ(scratchpad.landings, ends);
  EXPECT_EQ((Ints{scratchpad.bytes[1024 + 255], scratchpad.bytes[2048 + 32]}), (Ints{3, 9}));
}

TEST_F(VectorUnitBench, AWaitStallsItAndASignalTakesNoTime) {
  sync.available_at = 50;
  run_code("vfill 0, 0, [32]\n wait load, vector\n vfill 0, 0, [32]\n signal vector, store");
  EXPECT_EQ(ends, (Ints{5, 50, 55, 55}));
  EXPECT_EQ(stalls, Lines{"wait_load 5-50"});
  EXPECT_EQ(sync.signals, Ints{55});
}

TEST_F(VectorUnitBench, TheBanksAreThoseOfTheScratchpadThatItIsBoundTo) {
  scratchpad.banks.banks = 1;  // a step reads two lines of each source
  run_code("vadd 0, 0, 4096, [320]");
  EXPECT_EQ(ends, Ints{4 + 10 * 4});
}

TEST_F(VectorUnitBench, LineBuffersHoldLinesUntilTheScratchpadInvalidatesThem) {
  // 16 lines take 8 cycles to come in, and the results 2 to leave. The second finds the lines held,
  // and lets the intake get 2 ahead.
  const std::string reduce =
      "vreduce max, 4096, 0, [64], [4], src_strides=[1], window_strides=[64]\n";
  at(15, [&] { scratchpad.snooper->invalidate(0, 16); });
  run_code(reduce + reduce + reduce, {"vector.line_buffers=true"});
  EXPECT_EQ(ends, (Ints{4 + 8, 12 + 4 + 2, 18 + 4 + (8 - 2)}));
}

TEST_F(VectorUnitBench, ATileOutsideTheScratchpadFaultsAndWritesNothing) {
  run_code("vfill 64KiB - 4, 0, [5]");
  EXPECT_THAT(status.fault, HasSubstr("word 0: it writes bytes 0xfffc to 0x10000"));
  EXPECT_EQ(scratchpad.landings, Ints{});
}

}  // namespace
}  // namespace tilesim::test
