// The public program builder.

#include <tilesim/program_builder.h>

#include "isa/assembly/assembler.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

TEST(PublicBuilder, DeclaresAliasesAndKeepsTheNamesOfBuffersThatOverlap) {
  api::ProgramBuilder builder;
  builder.buffer("a", 16);
  builder.buffer("b", 16, {{"address", "a"}});
  builder.alias("b", "a");
  EXPECT_THAT(error_of<api::Error>([&] { builder.alias("b", "c"); }),
              HasSubstr("'c' is not defined"));
  builder.emit("vabs", {{"dst", "b"}, {"src", "a"}, {"shape", {16}}});
  const Program program = load_program(builder.finish());
  ASSERT_EQ(program.aliases.size(), 1);
  EXPECT_EQ(program.aliases[0].of, "a");
  ASSERT_EQ(program.operands.size(), 2);
  EXPECT_EQ(program.operands[0].name, "b");
}

TEST(PublicBuilder, MakesTheProgramThatTheSameTextDoes) {
  api::ProgramBuilder builder({"default", {"scratchpad.alignment=8"}});
  builder.set_source("k.py", 3);
  builder.input("x", "int8", {2, 3}, {{"scale", {0.5, 0.1}}, {"zero_point", {-1, 2}}});
  EXPECT_EQ(builder.output("y", "int8", {2, 3}), 64);
  builder.set_operator("add", "ADD");
  builder.tensor("t", "int8", {2, 3}, {{"space", "scratchpad"}, {"operator", 0}});
  builder.buffer("b", 16);
  builder.block("half", "binary", {{"scale", 0.5}});
  const std::array<int8_t, 3> steps = {1, -2, 3};
  builder.data("steps", steps.data(), steps.size());
  builder.label("again");
  builder.emit("beq", {{"rs", "r1"}, {"rt", "r2"}, {"target", "end"}});
  builder.set_operator("other");
  builder.set_source("k.py", 9);
  builder.emit("vadd", {{"dst", "t"}, {"src", "b + r1"}, {"src2", 0}, {"shape", {3}}});
  builder.set_operator("add", "ADD");
  builder.emit("vreduce", {{"kind", "sum"},
                           {"dst", 0},
                           {"src", 0},
                           {"shape", std::vector{2}},
                           {"window", {1, 3}},
                           {"finish", false},
                           {"acc", "b"}});
  builder.emit("loop", {{"rd", "r3"}, {"target", "again"}});
  builder.label("end");
  builder.emit("halt");

  EXPECT_EQ(builder.finish(), save_program(assemble(R"(
    .machine scratchpad.alignment=8
    .source "k.py"
    .line 3
    .input x, int8, [2, 3], scale=[0.5, 0.1], zero_point=[-1, 2]
    .output y, int8, [2, 3]
    .operator add, op=ADD
    .tensor t, int8, [2, 3], space=scratchpad, operator=0
    .buffer b, 16
    .block half, binary, scale=0.5
    .data steps
    .values int8, [1, -2, 3]
    again: beq r1, r2, end
    .operator other
    .line 9
    vadd t, b + r1, 0, [3]
    .resume add
    vreduce sum, 0, 0, [2], [1, 3], finish=false, acc=b
    loop r3, again
    end: halt)")));
}

TEST(PublicBuilder, RefusesAWrongCallAtOnceAndCanGoOn) {
  api::ProgramBuilder builder;
  const auto error = [](auto action) { return error_of<api::Error>(action); };
  EXPECT_THAT(error([&] { (void)builder.finish(); }), HasSubstr("no instructions"));
  builder.buffer("b", 16);
  EXPECT_EQ(error([&] { builder.buffer("b", 16); }), "buffer 'b': 'b' is already defined");
  EXPECT_THAT(error([&] { builder.buffer("a b", 16); }), HasSubstr("accepted for a name"));
  EXPECT_THAT(error([&] { builder.input("x", "int7", {1}); }), HasSubstr("did you mean 'int8'"));
  EXPECT_THAT(error([&] { builder.emit("vabz"); }), HasSubstr("did you mean 'vabs'"));
  EXPECT_THAT(error([&] { builder.emit(""); }), HasSubstr("accepted"));
  EXPECT_EQ(error([&] { builder.emit("li", {{"rd", "r1"}}); }), "li: li needs the operand imm");
  EXPECT_THAT(error([&] { builder.emit("li", {{"rd", "r1, imm=1"}}); }),
              HasSubstr("one value for each operand"));
  EXPECT_THAT(error([&] { builder.emit("li", {{"rd", "r1"}, {"imm", 1.5}}); }),
              HasSubstr("found '1.5'; accepted: an integer"));
  EXPECT_THAT(error([&] { builder.emit("vfill", {{"dst", "b"}, {"value", 0}, {"shape", {17}}}); }),
              HasSubstr("bytes 0 to 16 of 'b', which has 16"));
  builder.emit("jump", {{"target", "end"}});
  EXPECT_THAT(error([&] { (void)builder.finish(); }), HasSubstr("'end' is never placed"));
  builder.label("end");
  EXPECT_THAT(error([&] { builder.label("end"); }), HasSubstr("already placed"));
  builder.emit("halt");
  EXPECT_EQ(builder.finish(),
            save_program(assemble(".source \"\"\n.line 0\n.buffer b, 16\njump end\nend: halt")));
}

}  // namespace
}  // namespace tilesim::test
