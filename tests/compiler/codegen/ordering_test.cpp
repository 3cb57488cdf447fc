#include "compiler/codegen/ordering.h"

#include "compiler/codegen/code_builder.h"
#include "isa/encoding/table.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum Opcode;

Instruction moving(Opcode opcode, int64_t dst, int64_t src) {
  return {.opcode = opcode,
          .dst = Address(dst),
          .src = Address(src),
          .shape = {1, 1, 16},
          .dst_strides = {0, 0, 1},
          .src_strides = {0, 0, 1}};
}

/// "load>" is a wait for the load queue, and ">load" a signal to it.
std::string ordered(const SequentialCode& code) {
  const std::vector<SyncPoints> points = derive_ordering({&code, 1}).at(0);
  std::vector<std::string> words;
  const auto add = [&](std::bitset<kUnitCount> units, const char* before, const char* after) {
    for (size_t unit = 0; unit < kUnitCount; ++unit) {
      if (units[unit])
        words.push_back(before + std::string(name_of(static_cast<Unit>(unit))) + after);
    }
  };
  size_t next = 0;
  for_each_executed(code[0].code, [&](const MachineInstruction& one, auto /*trips*/) {
    add(points.at(next).waits, "", ">");
    words.emplace_back(definition_of(one.instruction.opcode).mnemonic);
    add(points.at(next++).signals, ">", "");
  });
  return join(words, " ");
}

std::string ordered(std::initializer_list<Instruction> instructions) {
  CodeBuilder builder;
  builder.begin_section(0);
  for (const Instruction& instruction : instructions) builder.emit(instruction);
  return ordered(std::move(builder).finish());
}

TEST(Ordering, OrdersEachKindOfHazardAndNothingElse) {
  EXPECT_EQ(ordered({moving(load, 0, 0), moving(vabs, 32, 15)}), "load >vector load> vabs");
  EXPECT_EQ(ordered({moving(vabs, 32, 0), moving(load, 15, 0)}), "vabs >load vector> load");
  EXPECT_EQ(ordered({moving(load, 0, 0), moving(vabs, 8, 64)}), "load >vector load> vabs");
  EXPECT_EQ(ordered({moving(store, 0, 0), moving(load, 64, 8)}), "store >load store> load");
  EXPECT_EQ(ordered({moving(load, 0, 0), moving(vabs, 32, 16), moving(store, 16, 16)}),
            "load vabs store");
}

TEST(Ordering, LeavesOutWhatOtherWaitsImply) {
  // The store follows the vector unit, which follows both loads.
  EXPECT_EQ(ordered({moving(load, 0, 0), moving(load, 16, 0), moving(vabs, 32, 16),
                     moving(vabs, 48, 0), moving(store, 64, 32), moving(store, 80, 0)}),
            "load load >vector load> vabs >store vabs vector> store store");
}

TEST(Ordering, GoesByTheAddressesOfEachTrip) {
  CodeBuilder builder;
  builder.begin_section(0);
  builder.loop(4, [&](int64_t trip) { builder.emit(moving(load, 16 * trip, 0)); });
  builder.emit(moving(vabs, 64, 32));
  EXPECT_EQ(ordered(std::move(builder).finish()), "load load load >vector load load> vabs");
}

}  // namespace
}  // namespace tilesim::test
