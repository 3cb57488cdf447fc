#include "models/units/parameter_loader.h"

#include "tests/support/module_bench.h"

namespace tilesim::test {
namespace {

struct ParameterLoaderBench : testing::Test, Bench {
  ParameterLoaderBench() {
    loader.commands.bind(commands);
    loader.memory.bind(memory);
  }

  /// As the sequencer does, with 200 in the base register. Then it reads each of `registers`.
  void load_and_read(const Ints& registers) {
    at(1, [this, registers] {
      for (DynamicInstruction& inst : commands.queue) {
        inst.decoded.src = loader.reserve(inst.decoded, 200);
      }
      commands.never.notify();
      for (const int64_t name : registers) {
        const DynamicInstruction reader{.decoded = {.params = static_cast<ParamRegister>(name)}};
        first_bytes.push_back(loader.read(reader, block_layout("sign"))[0]);
        read_at.push_back(cycle());
      }
    });
    run(loader);
  }

  struct Held : StubCommands {
    using StubCommands::StubCommands;
    void get(DynamicInstruction& inst) override {
      if (taken.empty()) sc_core::wait(never);  // until the loads have their addresses
      StubCommands::get(inst);
    }
  };

  Held commands{"pload.near p1, r1, -8, 32\n pload.far p2, r1, 32"};
  StubMemory memory;
  ParameterLoader loader{"loader", {0, Unit::params}, machine({"params.near_reach=16"})};
  Ints first_bytes;
  Ints read_at;
};

TEST_F(ParameterLoaderBench, TheNearPathAddsItsOffsetAndAReadWaitsOnlyForItsOwnRegister) {
  load_and_read({1, 2});
  EXPECT_EQ(first_bytes, (Ints{192, 200}));
  EXPECT_EQ(memory.first_requests, (Ints{2, 4}));
  EXPECT_EQ(read_at, (Ints{3 + 20, 5 + 20}));
}

TEST_F(ParameterLoaderBench, AReadWaitsForAnEndThatComesLater) {
  memory.knows_ends = false;
  at(40, [&] { memory.listener->on_transfer_end(Cycles(44)); });
  at(50, [&] { memory.listener->on_transfer_end(Cycles(51)); });
  load_and_read({2, 1});
  EXPECT_EQ(read_at, (Ints{51, 51}));
  EXPECT_EQ(commands.ends, (Ints{44, 51}));
}

TEST_F(ParameterLoaderBench, OnlyTheNearPathHasAReach) {
  const auto refusal = [&](Opcode opcode, int64_t offset) {
    return error_of([&] { loader.check_reach({.opcode = opcode, .imm = offset}); });
  };
  EXPECT_THAT(refusal(Opcode::pload_near, 16), HasSubstr("params.near_reach is 16"));
  EXPECT_THAT(refusal(Opcode::pload_near, -17), HasSubstr("the offset -17"));
  EXPECT_EQ(refusal(Opcode::pload_near, -16), "(nothing was thrown)");
  EXPECT_EQ(loader.reserve({.opcode = Opcode::pload_far}, 0xFFFF'FFF0), Address(0xFFFF'FFF0));
  EXPECT_EQ(loader.reserve({.opcode = Opcode::pload_near, .imm = 15}, 0xFFFF'FFF8), Address(7));
}

}  // namespace
}  // namespace tilesim::test
