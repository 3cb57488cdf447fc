// Indexed stores, segments, and constants that are read where they lie.

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/memory_image.h"
#include "isa/program/program_file.h"
#include "isa/program/run_in_order.h"
#include "sim/runtime/simulate.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

/// The first output, which must be the same by direct access, over the bus and in order.
Ints output_of(const Program& program) {
  const Ints values = values_of(run_program(program, {}, {.sanitize = true}).outputs.at(0));
  MemoryImage over_bus(program, {});
  simulate(program, program.settings, over_bus, {}, /*direct_memory=*/false);
  EXPECT_EQ(values_of(over_bus.read(program.tensors.at(0))), values);
  const MemoryImage in_order(program, {});
  run_in_order(program, in_order.bytes());
  EXPECT_EQ(values_of(in_order.read(program.tensors.at(0))), values);
  return values;
}

Program scattering(std::string_view indices) {
  return assemble(fmt::format(R"(
    .output y, int8, [8]
    .buffer all, 32
    .data given
      .values int32, {}
      .values int8, [1, 2, 3, 4, 5, 6, 9, 9, 9, 9, 9, 9, 9, 9]
    load all, given, [26]
    signal load, store
    wait load, store
    store y, all + 18, [8]
    store.indexed y, all + 12, all, [3, 1, 2], 4, int8, int32, src_strides=[2, 0, 1]
    halt)",
                              indices));
}

TEST(IndexedStore, WritesOnlyItsEntriesAndTheLastOfEqualOnesWins) {
  EXPECT_EQ(output_of(scattering("[3, 0, 1]")), (Ints{3, 4, 5, 6, 9, 9, 1, 2}));
  EXPECT_EQ(output_of(scattering("[2, 0, 2]")), (Ints{3, 4, 9, 9, 5, 6, 9, 9}));
}

TEST(IndexedStore, FaultsOutsideItsTable) {
  EXPECT_THAT(error_of<Fault>([] { run_program(scattering("[3, 4, 1]"), {}); }),
              HasSubstr("an index is 4; the table covers 0 to 3"));
}

constexpr std::string_view kFarKernel = R"(
    .output y, int8, [4], address=0x100000040
    .buffer tile, 16
    .data near, address=0x80
      .values int8, [1, 2]
    .data far, address=0x100000080
      .values int8, [30, 40]
    .block plus, convert, dst_zero=5, address=0x100000100
    li r1, 0x100
    segment 1
    pload.near p1, r1, 0
    segment 1
    load tile, 0x80, [2]
    load tile + 2, 0x80, [2]
    signal load, vector
    wait load, vector
    vconvert tile, tile, [4], p1
    signal vector, store
    wait vector, store
    segment 1
    store 0x40, tile, [4]
    halt)";

TEST(Segment, AppliesToTheNextInstructionAloneAndSurvivesFilesAndText) {
  const Program program = assemble(kFarKernel);
  EXPECT_EQ(output_of(program), (Ints{35, 45, 6, 7}));
  const Bytes file = save_program(program);
  EXPECT_LT(file.size(), 10'000);
  EXPECT_EQ(save_program(assemble(disassemble(load_program(file)))), file);
  EXPECT_EQ(output_of(load_program(file)), (Ints{35, 45, 6, 7}));
}

TEST(AbsentConstant, CanBeTimedAndStoredButGivesNoValues) {
  const Program program =
      assemble(".buffer tile, 64\n.data w, absent=8GiB\nload tile, w, [64]\nhalt");
  const Program stored = assemble(disassemble(load_program(save_program(program))));
  EXPECT_EQ(run_program(stored, {}, {.options = {.values = false}}).report.total().bytes_read, 64);
  EXPECT_THAT(error_of([&] { run_program(stored, {}); }), HasSubstr("no values"));
}

TEST(LentConstant, IsReadWhereItLiesUntilItIsWrittenOrCrossed) {
  const auto with_large_constant = [](std::string_view code) {
    Program program = assemble(fmt::format(R"(
      .output y, int8, [4], address=0
      .buffer tile, 16
      .data after, address=0x41000
        .values int8, [7, 8]
      {}
      signal load, store
      wait load, store
      store y, tile, [4]
      halt)",
                                           code));
    program.constants.push_back({"large", Address(0x1000), Bytes(0x40000, 3)});
    return program;
  };
  const Program reads = with_large_constant("load tile, 0x2000, [4]");
  MemoryImage memory(reads, {});
  simulate(reads, reads.settings, memory, {});
  EXPECT_EQ(values_of(memory.read(reads.tensors[0])), (Ints{3, 3, 3, 3}));
  EXPECT_EQ(memory.own_bytes()[0x2000], 0);

  const auto output = [&](std::string_view code) {
    return values_of(run_program(with_large_constant(code), {}, {.sanitize = false}).outputs[0]);
  };
  EXPECT_EQ(output("load tile, 0x40FFE, [4]"), (Ints{3, 3, 7, 8}));
  EXPECT_EQ(output(R"(
      load tile, after, [2]
      signal load, store
      wait load, store
      store 0x2001, tile, [2]
      signal store, load
      wait store, load
      load tile, 0x2000, [4])"),
            (Ints{3, 7, 8, 3}));
}

}  // namespace
}  // namespace tilesim::test
