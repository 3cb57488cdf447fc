#include "models/units/matrix_unit.h"

#include "tests/support/unit_bench.h"

namespace tilesim::test {
namespace {

using MatrixUnitBench = UnitBench<MatrixUnit>;

// 16 cycles to load the weights and 30 to fill and drain; then one pass of 64 pixels.
constexpr int64_t kFill = 46;
constexpr int64_t kPass = 64;

std::string product(int dst, int src) {
  return fmt::format("mconv {}, {}, 8192, [64, 16], [64, 16]\n", dst, src);
}

TEST_F(MatrixUnitBench, WithoutAPipelineEachProductFillsTheArrayAnew) {
  std::ranges::fill(scratchpad.bytes, 2);
  run_code(product(2048, 0) + product(4096, 0));
  EXPECT_EQ(ends, (Ints{kFill + kPass, 2 * (kFill + kPass)}));
  EXPECT_EQ(scratchpad.landings, ends);
  EXPECT_EQ(scratchpad.bytes[4096 + 1023], 16 * 2 * 2);
}

TEST_F(MatrixUnitBench, APipelineFillsForTheNextProductMeanwhile) {
  run_code(product(2048, 0) + product(4096, 0), {"matrix.pipelined=true"});
  EXPECT_EQ(taken, (Ints{0, kPass}));
  EXPECT_EQ(ends, (Ints{kFill + kPass, kFill + 2 * kPass}));
}

TEST_F(MatrixUnitBench, AProductWaitsForAResultInFlightThatItReads) {
  run_code(product(2048, 0) + product(4096, 2048), {"matrix.pipelined=true"});
  EXPECT_EQ(taken, (Ints{0, kPass}));
  EXPECT_EQ(ends, (Ints{kFill + kPass, 2 * (kFill + kPass)}));
}

TEST_F(MatrixUnitBench, ASignalTakesEffectWhenTheResultsInFlightHaveLanded) {
  run_code(product(2048, 0) + "signal matrix, store", {"matrix.pipelined=true"});
  EXPECT_EQ(taken, (Ints{0, kPass}));
  EXPECT_EQ(sync.signals, Ints{kFill + kPass});
}

}  // namespace
}  // namespace tilesim::test
