#include "compiler/codegen/loops.h"
#include "compiler/codegen/ordering.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

MachineInstruction step(Opcode opcode, int64_t dst, int64_t src) {
  return {{.opcode = opcode,
           .dst = Address(dst),
           .src = Address(src),
           .shape = {1, 1, 16},
           .dst_strides = {0, 0, 1},
           .src_strides = {0, 0, 1}}};
}

std::string ordered(const std::vector<MachineInstruction>& steps) {
  return join(with_ordering(steps), " ", [](const MachineInstruction& one) {
    const Instruction& instruction = one.instruction;
    if (instruction.opcode == Opcode::signal) return fmt::format(">{}", name_of(instruction.to));
    if (instruction.opcode == Opcode::wait) return fmt::format("{}>", name_of(instruction.from));
    return std::string(definition_of(instruction.opcode).mnemonic);
  });
}

using enum Opcode;

TEST(EmitOrdering, OrdersEachKindOfHazardAndNothingElse) {
  EXPECT_EQ(ordered({step(load, 0, 0), step(vabs, 32, 15)}), "load >vector load> vabs");
  EXPECT_EQ(ordered({step(vabs, 32, 0), step(load, 15, 0)}), "vabs >load vector> load");
  EXPECT_EQ(ordered({step(load, 0, 0), step(vabs, 8, 64)}), "load >vector load> vabs");
  EXPECT_EQ(ordered({step(store, 0, 0), step(load, 64, 8)}), "store >load store> load");
  EXPECT_EQ(ordered({step(load, 0, 0), step(vabs, 32, 16), step(store, 16, 16)}),
            "load vabs store");
}

TEST(EmitOrdering, LeavesOutWhatOtherWaitsImply) {
  // The store follows the vector unit, which follows both loads.
  EXPECT_EQ(ordered({step(load, 0, 0), step(load, 16, 0), step(vabs, 32, 16), step(vabs, 48, 0),
                     step(store, 64, 32), step(store, 80, 0)}),
            "load load >vector load> vabs >store vabs vector> store store");
}

TEST(EmitLoops, FindsAPeriodThatSpansBothBuffers) {
  std::vector<MachineInstruction> steps;
  for (int64_t tile = 0; tile < 9; ++tile) {
    steps.push_back(step(load, tile % 2 * 16, tile * 100));
    steps.push_back(step(store, 5000 + tile * 16, tile % 2 * 16));
  }
  const Loop found = LoopFinder(steps, 2).at(0);
  EXPECT_EQ(found.length, 4);
  EXPECT_EQ(found.trips, 4);
  EXPECT_EQ(found.advances, (Ints{200, 32}));
  EXPECT_EQ(LoopFinder(steps, 1).at(0).trips, 1);
}

}  // namespace
}  // namespace tilesim::test
