#include "compiler/codegen/code_builder.h"
#include "compiler/codegen/emitter.h"
#include "compiler/kernel/elementwise.h"
#include "isa/encoding/table.h"
#include "tests/support/small_module.h"

namespace tilesim::test {
namespace {

Instruction fill_at(int64_t address, int64_t value = 0) {
  return {.opcode = Opcode::vfill, .dst = Address(address), .value = value};
}

SequentialCode code_of(const std::function<void(CodeBuilder&)>& describe) {
  CodeBuilder builder;
  builder.begin_section(0);
  describe(builder);
  return std::move(builder).finish();
}

std::vector<Instruction> executed(const SequentialCode& code) {
  std::vector<Instruction> all;
  for_each_executed(code[0].code, [&](const MachineInstruction& one, auto trips) {
    all.push_back(one.in_trips(trips));
  });
  return all;
}

std::vector<Instruction> decoded(const Program& program) {
  std::vector<Instruction> all;
  for (std::span<const Word> rest = program.code; !rest.empty();) {
    rest = rest.subspan(encoding_of(all.emplace_back(decode(rest)).opcode).words);
  }
  return all;
}

TEST(CodeLoops, AreNotUnrolledToBeBuilt) {
  Ints asked;
  const SequentialCode code = code_of([&](CodeBuilder& builder) {
    builder.loop(1000,
                 [&](int64_t trip) { builder.emit(fill_at(7 + 32 * asked.emplace_back(trip))); });
  });
  EXPECT_EQ(asked, (Ints{0, 1, 999}));
  ASSERT_EQ(executed(code).size(), 1000);
  EXPECT_EQ(executed(code)[500], fill_at(7 + 32 * 500));
}

TEST(CodeLoops, NestAndLetTheirEndsDiffer) {
  const auto at = [](const Dims& index) {
    const bool is_end = index == Dims{0, 0} || index == Dims{5, 6};
    return fill_at(index.dot({100, 3}), is_end ? 1 : 0);
  };
  std::vector<Instruction> wanted;
  for_each_index({6, 7}, [&](const Dims& index) { wanted.push_back(at(index)); });
  EXPECT_EQ(executed(code_of([&](CodeBuilder& builder) {
              builder.loops({6, 7}, [&](const Dims& index) { builder.emit(at(index)); }, true);
            })),
            wanted);
}

TEST(CodeLoops, AreRefusedIfTheirTripsDifferInMoreThanEvenAdvances) {
  const auto complaint = [](const std::function<Instruction(int64_t)>& in_trip) {
    return error_of<std::logic_error>([&] {
      code_of([&](CodeBuilder& builder) {
        builder.loop(5, [&](int64_t trip) { builder.emit(in_trip(trip)); });
      });
    });
  };
  EXPECT_THAT(complaint([](int64_t trip) { return fill_at(trip * trip); }), HasSubstr("trip 4"));
  EXPECT_THAT(complaint([](int64_t trip) { return fill_at(0, trip); }), HasSubstr("trip 4"));
}

TEST(CodeLoops, AreRefusedIfTheirShortLastTripDiffers) {
  const auto ending_with = [](const Instruction& last) {
    return code_of([&](CodeBuilder& builder) {
      const auto trip = [&](int64_t number) {
        builder.emit(fill_at(number));
        builder.emit(fill_at(100 + number));
      };
      builder.loop(4, trip, [&] { builder.emit(last); });
    });
  };
  EXPECT_EQ(executed(ending_with(fill_at(4))).back(), fill_at(4));
  EXPECT_THAT(error_of<std::logic_error>([&] { ending_with(fill_at(5)); }), HasSubstr("trip 4"));
}

TEST(CodeLoops, CountEveryTripAgainstTheLimit) {
  EXPECT_THAT(error_of([] {
                code_of([](CodeBuilder& builder) {
                  builder.loops({4000, 4000},
                                [&](const Dims& /*at*/) { builder.emit(fill_at(0)); });
                });
              }),
              HasSubstr("past 10,000,000 tile instructions"));
}

TEST(MachineLoops, EndWhereOneTripHasASignalOfItsOwn) {
  const SequentialCode code = code_of([](CodeBuilder& builder) {
    builder.loop(12, [&](int64_t trip) { builder.emit(fill_at(trip)); });
    builder.emit(Instruction{.opcode = Opcode::store, .src = Address(4)});
  });
  ProgramBuilder builder(machine());
  builder.add_main_operator();
  emit_code({&code, 1}, builder);
  const std::string listing = join(decoded(std::move(builder).finish()), " ", [](const auto& one) {
    const std::string mnemonic(definition_of(one.opcode).mnemonic);
    return one.opcode == Opcode::li ? std::to_string(one.imm) : mnemonic;
  });
  EXPECT_EQ(listing, "0 5 vfill addi loop signal 0 7 vfill addi loop wait store halt");
}

TEST(MachineLoops, NeedARegisterForEachDistinctAdvance) {
  const auto loops_with = [](int64_t advances) {
    ProgramBuilder program(machine());
    program.add_main_operator();
    emit_code(std::array{code_of([&](CodeBuilder& builder) {
                builder.loop(100, [&](int64_t trip) {
                  for (int64_t step = 1; step <= advances; ++step)
                    builder.emit(fill_at(trip * step));
                });
              })},
              program);
    return std::ranges::count(decoded(std::move(program).finish()), Opcode::loop,
                              &Instruction::opcode);
  };
  EXPECT_EQ(loops_with(28), 1);
  EXPECT_EQ(loops_with(29), 0);
}

TEST(TileLoops, SpanBothSlotsAndPeelTheShortTile) {
  const TensorType type{DataType::int8, {100 * 64 + 5}};
  SmallModule small(type, type, [](KernelBuilder& builder, const auto& x, const auto& y) {
    map(builder, Instruction{.opcode = Opcode::vabs}, y, {x});
  });
  small.set_tiling(0,
                   {.tiling = {.size = {64}, .order = {0}, .depth = 2},
                    .operands = {{2, 64, 0, 64, {1}}, {2, 64, 128, 64, {1}}}},
                   {Address(0), Address(256)});
  const Program program = small.program();
  // Of the 101 tiles, the loop has two. The first and the last few stand outside it.
  EXPECT_THAT(std::ranges::count(decoded(program), Opcode::vabs, &Instruction::opcode),
              AllOf(testing::Ge(3), testing::Le(7)));

  Ints codes(type.shape[0]);
  Ints magnitudes;
  for (int64_t i = 0; int64_t& value : codes)
    magnitudes.push_back(std::abs(value = i++ % 251 - 125));
  EXPECT_EQ(std::ranges::count(decoded(program), Opcode::loop, &Instruction::opcode), 1);
  const Array x = array_of(type.element, type.shape, codes);
  EXPECT_EQ(values_of(run_program(program, {x}).outputs.at(0)), magnitudes);
}

}  // namespace
}  // namespace tilesim::test
