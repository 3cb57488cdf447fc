#include <numeric>

#include "isa/assembly/assembler.h"
#include "sim/observe/report/cycle_attribution.h"
#include "sim/runtime/simulate.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

struct Gathered {
  Ints values;
  int64_t cycles;
  int64_t bytes_read;

  friend bool operator==(const Gathered&, const Gathered&) = default;
};

/// Runs `code` with `indices` at 0 in the scratchpad and a `table` of the int16 values 0 to 599.
/// Gives `count` of them from 1024, having checked that direct access and the bus agree.
Gathered gathered(std::string_view indices, std::string_view code, int64_t count,
                  const Changes& changes = {}) {
  constexpr std::string_view kKernel = R"(
    .output y, int16, [{3}]
    .data indices
      .values {0}
      .values int64, [0, 0, 0, 0, 0, 0, 0, 0]
    .data table
      .values int16, {1}
    load 0, indices, [64]
    {2}
    signal load, store
    wait load, store
    store y, 1024, [{3}]
    halt)";
  Ints table(600);
  std::iota(table.begin(), table.end(), 0);
  const Program program = assemble(fmt::format(kKernel, indices, bracketed(table), code, count),
                                   {.settings = machine(changes)});
  const auto run = [&](bool direct) {
    MemoryImage memory(program, {});
    CycleAttribution attribution(program, program.settings);
    simulate(program, program.settings, memory, {.listeners = {&attribution}}, direct);
    const OperatorStats total = attribution.report().total();
    return Gathered{values_of(memory.read(program.tensors.at(0))), total.cycles().count,
                    total.bytes_read};
  };
  const Gathered result = run(true);
  EXPECT_TRUE(run(false) == result) << code;
  return result;
}

TEST(IndexedLoad, FollowsTheLoadOfItsIndicesWithoutAWait) {
  EXPECT_EQ(
      gathered("int32, [3, 0, 3, 199]",
               "load.indexed 1024, table, 0, [4, 1, 3], 200, int16, int32, dst_strides=[6, 0, 2]",
               12)
          .values,
      (Ints{9, 10, 11, 0, 1, 2, 9, 10, 11, 597, 598, 599}));
}

TEST(IndexedLoad, HonoursEveryStride) {
  // Every other index; entries run backwards from element 500, and are 2 rows of 2 spaced elements.
  const Changes changes = {"dma.burst_bytes=1", "dma.requests_in_flight=3"};
  EXPECT_EQ(gathered("int64, [4, -1, 1, -1]",
                     "load.indexed 1024, table + 1000, 0, [2, 2, 2], 5, int16, int64, "
                     "dst_strides=[2, 8, 4], src_strides=[-200, 20, 6], index_strides=[16]",
                     8, changes)
                .values,
            (Ints{100, 400, 103, 403, 110, 410, 113, 413}));
}

TEST(IndexedLoad, IsChargedPerIndexWhereverTheyPoint) {
  constexpr std::string_view kCode =
      "load.indexed 1024, table, 0, [8, 1, 1], 600, int16, int32, dst_strides=[2, 0, 0]";
  for (const Ints& indices :
       {Ints{0, 1, 2, 3, 4, 5, 6, 7}, Ints(8, 5), Ints{599, 0, 77, 3, 400, 9, 8, 250}}) {
    // The indices arrive at 40. Requests go out 41-49 and the last is answered at 81; store 81-115.
    EXPECT_TRUE(gathered("int32, " + bracketed(indices), kCode, 8) ==
                (Gathered{indices, 116, 64 + 16}))
        << bracketed(indices);
  }
}

TEST(IndexedLoad, AnIndexOutsideTheTableFaults) {
  for (const int64_t index : Ints{-1, 10, int64_t{1} << 32}) {
    EXPECT_THAT(error_of<Fault>([&] {
                  gathered(fmt::format("int64, [9, {}]", index),
                           "load.indexed 1024, table, 0, [2, 1, 1], 10, int16, int64", 1);
                }),
                AllOf(HasSubstr("bad operand"),
                      HasSubstr(fmt::format("an index is {}; the table covers 0 to 9", index))));
  }
}

TEST(IndexedLoad, BadAddressesFault) {
  const auto fault = [](std::string_view code) {
    return error_of<Fault>([&] { gathered("int32, [5000]", code, 1); });
  };
  EXPECT_THAT(fault("load.indexed 1024, 0, 0, [1], 9999, int16, int32"),
              HasSubstr("memory refused a read at 0x2710"));
  EXPECT_THAT(fault("load.indexed 1024, 0, 256KiB - 2, [1], 1, int16, int32"),
              HasSubstr("reads bytes 0x3fffe to 0x40001"));
}

TEST(IndexedLoad, ItsFootprintHasTheWholeTableAndTheIndices) {
  const Instruction load =
      decode(assemble("load.indexed 0, 4096, 64, [3, 1, 5], 100, int16, int64").code);
  const Footprint tiles = definition_of(load.opcode).semantics->footprint(load);
  const auto range = [](const Tile& tile) {
    return fmt::format("{} {}-{}", name_of(tile.space), tile.extent().begin.value,
                       tile.extent().end.value);
  };
  EXPECT_EQ(join(tiles.reads, ", ", range), "memory 4096-5096, scratchpad 64-88");
  EXPECT_EQ(range(tiles.write), "scratchpad 0-42");
}

TEST(IndexedLoad, ReachesTheEndOfAGibibyteOfSingleBytes) {
  const RunResult result = run_text(R"(
    .data last, address=1GiB - 1
      .values int8, [42]
    .output y, int8, [1]
    vfill 0, 1GiB - 1, [1], int32
    signal vector, load
    wait vector, load
    load.indexed 16, 0, 0, [1], 1GiB, int8, int32
    signal load, store
    wait load, store
    store y, 16, [1]
    halt)");
  EXPECT_EQ(values_of(result.outputs[0]), Ints{42});
}

}  // namespace
}  // namespace tilesim::test
