#include "models/memory/tiled_scratchpad.h"

#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

struct TiledScratchpadBench : testing::Test, Bench, LineSnooper {
  TiledScratchpadBench() {
    scratchpad.status.bind(status);
    scratchpad.reset(/*fill=*/9);
  }

  void write(Unit unit, int64_t lands, const Tile& tile, Bytes elements) {
    scratchpad.write({.unit = unit, .end = Cycles(lands)}, tile, std::move(elements));
  }
  void read_at(int64_t moment, int64_t address) {
    at(moment, [this, address] { seen.push_back(scratchpad.read()[address]); });
  }
  void invalidate(int64_t first, int64_t end) override { seen.insert(seen.end(), {first, end}); }

  static Tile rows(int64_t address, const Dims& shape) {
    return {Space::scratchpad, Address(address), DataType::int8, shape,
            padded_strides(shape, DataType::int8, 16)};
  }

  TiledScratchpad scratchpad{"scratchpad", machine({"scratchpad.size=1KiB"}).scratchpad};
  Ints seen;
};

TEST_F(TiledScratchpadBench, AWriteLandsInItsCycleAndLeavesThePadding) {
  write(Unit::load, 10, rows(0, {2, 3}), {1, 2, 3, 4, 5, 6});
  read_at(9, 16);
  read_at(10, 16);
  read_at(11, 3);
  run();
  EXPECT_EQ(seen, (Ints{9, 4, 9}));
}

TEST_F(TiledScratchpadBench, WritesLandByCycleAndThenByUnitHoweverTheyWereSent) {
  write(Unit::load, 8, rows(0, {1}), {3});
  write(Unit::vector, 5, rows(0, {1}), {2});
  write(Unit::matrix, 5, rows(0, {1}), {1});
  read_at(5, 0);
  read_at(8, 0);
  run();
  EXPECT_EQ(seen, (Ints{2, 3}));
}

TEST_F(TiledScratchpadBench, SnoopersHearTheLinesOfAWriteEvenWithoutValues) {
  scratchpad.add_snooper(*this);
  write(Unit::load, 5, rows(40, {9}), {});
  EXPECT_EQ(seen, (Ints{2, 4}));
}

TEST_F(TiledScratchpadBench, ItRefusesATileThatEndsOneBytePastIt) {
  EXPECT_NO_THROW(scratchpad.check({rows(1016, {8})}));
  EXPECT_THAT(error_of<Fault>([&] { scratchpad.check({rows(0, {8}), {rows(1017, {8})}}); }),
              HasSubstr("reads bytes 0x3f9 to 0x400"));
}

}  // namespace
}  // namespace tilesim::test
