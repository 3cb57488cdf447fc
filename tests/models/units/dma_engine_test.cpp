#include "models/units/dma_engine.h"

#include "tests/support/unit_bench.h"

namespace tilesim::test {
namespace {

using DmaEngineBench = UnitBench<DmaEngine>;

TEST_F(DmaEngineBench, TheNextLoadStartsACycleAfterTheLastRequest) {
  // Requests go out in 1-4 and 6-7.
  run_code("load 0, 100, [64]\n load 64, 7, [32]\n signal load, vector");
  EXPECT_EQ(memory.first_requests, (Ints{1, 6}));
  EXPECT_EQ(ends, (Ints{24, 27, 27}));
  EXPECT_EQ(scratchpad.landings, (Ints{24, 27}));
  EXPECT_EQ((Ints{scratchpad.bytes[63], scratchpad.bytes[64]}), (Ints{163, 7}));
}

TEST_F(DmaEngineBench, AStoreOfShortRowsTakesACycleForEach) {
  scratchpad.bytes[99 * 16] = 77;
  run_code("store 1000, 0, [100, 2]\n store 0, 0, [1]");
  EXPECT_EQ(taken, (Ints{0, 1 + 100}));
  EXPECT_EQ(ends, (Ints{101, 102 + 20}));
  EXPECT_EQ(memory.bytes[1000 + 99 * 2], 77);
}

TEST_F(DmaEngineBench, AnIndexedLoadLetsEarlierLoadsEndFirst) {
  std::ranges::fill_n(memory.bytes.begin() + 513, 3, 0);
  memory.bytes[512] = 5;
  run_code(
      "load 0, 512, [4]\n load.indexed 64, 0, 0, [1, 1, 16], 8, index_type=int32, src_strides=[16, "
      "16, 1]");
  EXPECT_EQ(memory.first_requests, (Ints{1, 21 + 1}));
  EXPECT_EQ(scratchpad.bytes[64], 5 * 16);
}

TEST_F(DmaEngineBench, ItGoesOnWhileEndsAreUnknownAndRetiresInOrder) {
  memory.knows_ends = false;
  sync.available_at = 9;
  at(30, [&] {
    EXPECT_EQ(sync.signals, Ints{});
    memory.listener->on_transfer_end(Cycles(35));
    EXPECT_EQ(sync.signals, Ints{35});
    memory.listener->on_transfer_end(Cycles(60));
  });
  run_code("load 0, 10, [16]\n signal load, vector\n wait vector, load\n load 16, 50, [16]");
  EXPECT_EQ(memory.first_requests, (Ints{1, 10}));
  EXPECT_EQ(ends, (Ints{35, 35, 9, 60}));
  EXPECT_EQ(scratchpad.landings, (Ints{35, 60}));
  EXPECT_EQ((Ints{scratchpad.bytes[0], scratchpad.bytes[16]}), (Ints{10, 50}));
  EXPECT_EQ(stalls, Lines{});  // it was busy with the first load
}

}  // namespace
}  // namespace tilesim::test
