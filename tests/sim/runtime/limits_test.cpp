#include "isa/base/limits.h"

#include "isa/assembly/assembler.h"
#include "tests/support/check_command.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

class Limits : public CheckCommand {
 protected:
  std::string refusal(std::string_view name, std::string_view contents, const char* command) {
    work_.write(name, contents);
    EXPECT_EQ(tilesim(fmt::format("{} {}", command, name)), 2) << name;
    return err_;
  }
};

TEST_F(Limits, OfAFileATensorAndItsRank) {
  std::filesystem::resize_file(work_.write("huge.tflite", ""), kMaxFileBytes + 1);
  EXPECT_EQ(tilesim("run huge.tflite"), 2);
  EXPECT_THAT(err_, HasSubstr("too large; accepted: under 2 GiB"));
  EXPECT_THAT(refusal("k.s", ".input x, int32, [16384, 16385]", "run"), HasSubstr("1 GiB"));
  EXPECT_THAT(refusal("k.s", ".input x, int8, [2, 2, 2, 2, 2, 2, 2]", "run"), HasSubstr("up to 6"));
}

TEST_F(Limits, OfNesting) {
  const std::string deep(100'000, '(');
  EXPECT_THAT(refusal("k.s", "li r1, " + deep + "1" + std::string(deep.size(), ')'), "run"),
              HasSubstr("nested"));
  EXPECT_THAT(refusal("a.json", std::string(100'000, '['), "diff a.json"), HasSubstr("64 levels"));
  EXPECT_THAT(refusal("a.toml", "extends = './a.toml'", "config -c"), HasSubstr("in a circle"));
}

TEST_F(Limits, OfThePartsOfAKey) {
  const std::string key = join(std::string(100'000, 'a'), ".");
  for (const std::string& text : {key + " = 1", '[' + key + ']', "a = {" + key + " = 1}",
                                  "a = ['''\n#''', {" + key + " = 1}]"}) {
    EXPECT_THAT(refusal("a.toml", text, "config -c"), HasSubstr(": the line has 99,999 dots"));
  }
}

TEST_F(Limits, OfTheConstantsThatAreWorkedOut) {
  for (const char* nodes : {"n = Constant<value_ints = [200000000]>() a = ConstantOfShape(n)",
                            "n = Constant<value_float = 1e8>() o = Constant<value_float = 1.0>()"
                            "a = Range(o, n, o)"}) {
    const OnnxText model{
        fmt::format("(float[1] x) => (float[1] y) {{ {} b = Neg(a) c = Mul(a, b) d = ReduceSum(c) "
                    "y = Add(x, d) }}",
                    nodes)};
    EXPECT_THAT(model.refusal(), HasSubstr("256 MiB and 8 times what the model stores")) << nodes;
  }
}

TEST_F(Limits, OfTheTensorsThatAreLiveTogether) {
  std::string inputs;
  for (int i = 0; i < 1200; ++i) inputs += fmt::format("float[250000000] x{}, ", i);
  const OnnxText model{fmt::format("({} float[1] a) => (float[1] y) {{ y = Abs(a) }}", inputs)};
  EXPECT_THAT(model.refusal(), HasSubstr("live together"));
}

TEST_F(Limits, OfOperators) {
  std::string graph = "(float[1] x0) => (float x1) {";
  for (size_t i = 0; i <= kMaxNodes; ++i) graph += fmt::format(" x{} = Abs(x{})", i + 1, i);
  EXPECT_THAT(OnnxText{graph + " }"}.refusal(), HasSubstr("accepted: up to 200,000"));
}

TEST_F(Limits, OfAProgramsLength) {
  const OnnxText model{"(float[16000,16000] x) => (float y) { y = MatMul(x, x) }"};
  EXPECT_THAT(error_of([&] { (void)model.compile({"scratchpad.size=4KiB"}); }),
              HasSubstr("10,000,000"));
}

TEST_F(Limits, ALoopThatNeverEndsStopsLongBeforeItsWorkIsDone) {
  // Twenty million instructions of this would take hours.
  work_.write("k.s", "again: vadd 0, 0, 0, [100000]\njump again");
  EXPECT_EQ(tilesim("run k.s"), 3);
  EXPECT_THAT(err_, HasSubstr("does not end within 20,000,000 instructions"));
  work_.write("k.s", "li r1, 400\nagain: vadd 0, 0, 0, [100000]\nloop r1, again\nhalt");
  EXPECT_EQ(tilesim("run k.s --no-sanitize"), 0) << err_;
}

TEST_F(Limits, WhatCannotEndInTimeIsNeitherDoneNorSanitized) {
  struct Writes : Listener {
    int count = 0;
    void on_write(const DynamicInstruction& /*inst*/, const Tile& /*tile*/,
                  ByteView /*elements*/) override {
      ++count;
    }
  } writes;
  const Program program = assemble(
      ".memory 16\nload 0, 0, [60000000, 3], dst_strides=[0, 1], src_strides=[0, 1]\nhalt");
  const RunRequest request{.options = {.listeners = {&writes}, .max_cycles = Cycles(1000)},
                           .sanitize = true};
  EXPECT_THAT(error_of<Fault>([&] { run_program(program, {}, request); }),
              AllOf(HasSubstr("limit reached"), HasSubstr("load dst="),
                    ::testing::Not(HasSubstr("finding"))));
  EXPECT_EQ(writes.count, 0);
}

}  // namespace
}  // namespace tilesim::test
