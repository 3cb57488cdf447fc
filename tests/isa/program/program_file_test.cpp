#include "isa/program/program_file.h"

#include "isa/assembly/assembler.h"
#include "isa/base/file.h"
#include "isa/program/checks.h"
#include "sim/io/npy.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

// Never regenerate this file: it stands for the programs that users have stored.
TEST(ProgramFile, AStoredProgramOfFormat1StillRuns) {
  const Program program = load_program(read_file(source_path("tests/fixtures/format1/shapes.tsp")));
  const RunResult result = run_program(
      program, {parse_npy(read_file(source_path("tests/fixtures/format1/input_0.npy")))});
  EXPECT_EQ(result.outputs.at(0),
            parse_npy(read_file(source_path("tests/fixtures/format1/output_0.npy"))));
  // The file is older than these settings.
  EXPECT_TRUE(program.settings.vector.reduce_tree);
  EXPECT_EQ((Ints{program.settings.vector.sum_cycles, program.settings.matrix.float_cycles}),
            (Ints{1, 4}));
}

TEST(ProgramFile, DamageIsRefusedOrLeavesASoundProgram) {
  const Bytes whole = save_program(assemble(read_text(source_path("examples/kernels/abs.s"))));
  EXPECT_THAT(error_of([&] { load_program(copy_of(std::span(whole).first(whole.size() / 2))); }),
              HasSubstr("damaged or cut short"));
  int refused = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    Bytes damaged = whole;
    damaged[at] ^= 0x84;
    try {
      const Program program = load_program(damaged);
      EXPECT_NO_THROW(check_program(load_program(save_program(program))));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

TEST(ProgramFile, FitsAnyMachineThatHasWhatItUses) {
  const Program program = assemble(R"(
    .buffer b, 1000
    pload.near p1, r0, 100
    mdepthwise 0, 0, 0, [1], [1])");
  const auto refusal = [&](const Changes& changes) {
    return error_of([&] { check_fit(program, machine(changes)); });
  };
  EXPECT_NO_THROW(
      check_fit(program, machine({"scratchpad.size=1000", "params.near_reach=101", "matrix.rows=3",
                                  "vector.lanes=1", "scratchpad.banks=2"})));
  EXPECT_THAT(refusal({"scratchpad.size=999"}), HasSubstr("uses 1000 bytes of scratchpad"));
  EXPECT_THAT(refusal({"params.near_reach=100"}), HasSubstr("params.near_reach is 100"));
  EXPECT_THAT(refusal({"matrix.depthwise=false"}), HasSubstr("matrix.depthwise is false"));
  EXPECT_THAT(refusal({"scratchpad.alignment=8"}), HasSubstr("scratchpad.alignment = 16"));
  EXPECT_THAT(refusal({"numerics.rounding=up"}), HasSubstr("numerics.rounding = source"));
}

}  // namespace
}  // namespace tilesim::test
