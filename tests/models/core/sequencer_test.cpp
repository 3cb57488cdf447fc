#include "models/core/sequencer.h"

#include "isa/assembly/assembler.h"
#include "models/top/core_design.h"
#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

struct StubQueue : CommandPutInterface {
  void put(DynamicInstruction& inst) override {
    wait_until(full_until);
    inst.issued = Cycles(cycle());
    held.push_back(inst);
  }
  Cycles drain(const DynamicInstruction& /*halt*/) override { return last_end; }

  int64_t full_until = 0;
  Cycles last_end;
  std::vector<DynamicInstruction> held;
};

struct StubParameters : ParameterInterface {
  void check_reach(const Instruction& load) const override {
    if (load.imm > 100) throw InputError("too far");
  }
  Address reserve(const Instruction& /*load*/, uint32_t base) override { return Address(base + 1); }
  const ParamBytes& read(const DynamicInstruction& /*reader*/,
                         const BlockLayout& /*layout*/) override {
    wait_until(25);
    return bytes;
  }

  ParamBytes bytes{42};
};

struct SequencerBench : testing::Test, Bench {
  void run_code(std::string_view code, const Changes& changes = {}) {
    program = assemble(code);
    const UnitTable& units = standard_core().units();
    Sequencer sequencer("sequencer", /*core=*/3, machine(changes), units);
    for (size_t unit = 1; unit < units.size(); ++unit) sequencer.commands.bind(queues.at(unit));
    sequencer.parameters.bind(parameters);
    run(sequencer);
  }
  StubQueue& queue(Unit unit) { return queues.at(index_of(unit)); }

  PerUnit<StubQueue> queues;
  StubParameters parameters;
};

TEST_F(SequencerBench, ALoopIssuesWithThePresentBaseAfterFetchAndBranchCycles) {
  // Two cycles for the li. A pass has 3 for the vfill, 1 for the addi, and 1 + 5 for the branch.
  run_code(
      "li r1, 2\n li r2, 64\n top: vfill r2 + 16, 0, [8]\n addi r2, r2, 64\n loop r1, top\n halt",
      {"sequencer.branch_penalty=5"});
  const auto& fills = queue(Unit::vector).held;
  ASSERT_EQ(fills.size(), 2);
  EXPECT_EQ((Ints{fills[0].issued.count, fills[1].issued.count}), (Ints{5, 15}));
  EXPECT_EQ((Ints{fills[0].decoded.dst.offset.value, fills[1].decoded.dst.offset.value}),
            (Ints{80, 144}));
  EXPECT_EQ(fills[0].core, 3);
  EXPECT_EQ(status.halted_at, 15 + 1 + 1 + 1);
}

TEST_F(SequencerBench, ItStallsForParametersRoomSignalsAndTheLastEnd) {
  queue(Unit::vector).full_until = 31;
  sync.available_at = 40;
  queue(Unit::store).last_end = Cycles(70);
  run_code("li r1, 500\n pload.far p1, r1\n vsign 0, 0, [8], p1\n wait load, sequencer\n halt");
  EXPECT_EQ(stalls, (Lines{"params 5-25", "queue_full 25-31", "wait_load 32-40", "halt 40-70"}));
  EXPECT_EQ(queue(Unit::params).held.at(0).decoded.src.offset, Address(501));
  EXPECT_EQ(queue(Unit::vector).held.at(0).params[0], 42);
  EXPECT_EQ(status.halted_at, 71);
}

TEST_F(SequencerBench, ALoadThatTheLoaderCannotReachIsNeverIssued) {
  run_code("nop\n pload.near p1, r0, 104\n halt");
  EXPECT_EQ(status.fault, "word 1: too far");
  EXPECT_TRUE(queue(Unit::params).held.empty());
}

}  // namespace
}  // namespace tilesim::test
