#include "tests/support/check_command.h"

#include "sim/runtime/random_inputs.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

using enum DataType;
using ::testing::Not;

TEST_F(CheckCommand, PassesATreeOfCasesWithAModelAProgramAndAssemblyText) {
  ASSERT_EQ(tilesim("compile shapes/model.tflite -o shapes.tsp"), 0);
  ASSERT_EQ(tilesim("record shapes.tsp -i shapes/input_0.npy -o more/program"), 0) << err_;
  ASSERT_EQ(tilesim("record abs.s -o more/deeper/text"), 0);
  EXPECT_EQ(file("more/program/output_0.npy"), expected_output());
  EXPECT_EQ(tilesim("check . ./shapes/ -j 2 --sanitize --junit out.xml"), 0) << out_ << err_;
  EXPECT_EQ(out_, "ok    more/deeper/text\nok    more/program\nok    shapes\n3 passed, 0 failed\n");
  EXPECT_THAT(file("out.xml"),
              AllOf(HasSubstr(R"(tests="3" failures="0" errors="0")"),
                    HasSubstr(R"(<testcase classname="more/deeper" name="text")")));
}

TEST_F(CheckCommand, OneFlippedBitIsAFailureUnlessTheCaseAllowsIt) {
  flip_a_bit("shapes/output_0.npy");
  EXPECT_EQ(tilesim("check shapes --junit out.xml"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("in 1 of 4 elements"), HasSubstr("element   [0, 3]"),
                          Not(HasSubstr("reproduces every"))));
  EXPECT_THAT(file("out.xml"),
              AllOf(HasSubstr(R"(failures="1")"), HasSubstr(R"(<failure type="values")")));
  edit("shapes/case.json", "shapes/case.json", "{", R"({"lsb": 1,)");
  EXPECT_EQ(tilesim("check shapes"), 0);
}

TEST_F(CheckCommand, FloatsHaveTheirOwnTolerancesAndNanEqualsNan) {
  work_.write("neg.onnx", as_text(OnnxText{"(float[3] x) => (float y) { y = Neg(x) }"}.file()));
  save("input_0.npy", floats({3}, {NAN, 0, -100}));
  const auto status = [&](std::string_view tolerance, const Floats& answer) {
    work_.write("case.json", fmt::format(R"({{{} "model": "neg.onnx"}})", tolerance));
    save("output_0.npy", floats({3}, answer));
    return tilesim("check case.json");
  };
  EXPECT_EQ(status("", {NAN, 0, 100}), 0) << out_;
  EXPECT_EQ(status(R"("lsb": 5,)", {NAN, 0, 101}), 1);
  EXPECT_EQ(status(R"("rtol": 0.01,)", {NAN, 0, 101}), 0);
  EXPECT_EQ(status(R"("rtol": 0.01,)", {NAN, 0.5, 101}), 1);
  EXPECT_EQ(status(R"("atol": 1,)", {NAN, 0.5, 101}), 0);
  EXPECT_EQ(status(R"("atol": 1e30,)", {1, 0, 100}), 1);
}

TEST_F(CheckCommand, FindingNoCaseIsAnError) {
  std::filesystem::create_directory(work_.path("empty"));
  for (const std::string_view paths : {"empty", "shapes empty"}) {
    EXPECT_EQ(tilesim(fmt::format("check {}", paths)), 2);
    EXPECT_THAT(err_, HasSubstr("empty: found no case"));
  }
  EXPECT_EQ(tilesim("check nowhere"), 2);
  EXPECT_EQ(tilesim("check"), 2);
  EXPECT_EQ(tilesim("check shapes -j 0"), 2);
}

TEST_F(CheckCommand, ABrokenCaseIsAnErrorAndTheOthersStillRun) {
  ASSERT_EQ(tilesim("record abs.s -o kernel"), 0);
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"{", "not valid JSON"},
           {"{}", "'model' is missing"},
           {R"({"model": "gone.s"})", "cannot read it"},
           {R"({"model": "../abs.s", "lsb": -1})", "'lsb' is -1; accepted: a whole number from 0"},
           {R"({"model": "../abs.s", "schema": 2})", "'schema' is 2; accepted: 1"}}) {
    work_.write("kernel/case.json", text);
    EXPECT_EQ(tilesim("check ."), 2);
    EXPECT_THAT(out_, AllOf(HasSubstr(message), HasSubstr("ok    shapes")));
  }
}

TEST_F(CheckCommand, EveryOutputNeedsItsAnswerInItsOwnShape) {
  ASSERT_EQ(tilesim("record abs.s -o kernel"), 0);
  Array answer = array("kernel/output_0.npy");
  save("kernel/output_1.npy", answer);
  EXPECT_EQ(tilesim("check kernel"), 2);
  EXPECT_EQ(tilesim("record abs.s -o kernel"), 0);
  EXPECT_FALSE(exists("kernel/output_1.npy"));
  answer.shape = {15, 256};
  save("kernel/output_0.npy", answer);
  EXPECT_EQ(tilesim("check kernel"), 1);
  remove("kernel/output_0.npy");
  EXPECT_EQ(tilesim("check kernel --baseline cycles.json --update"), 2);
}

TEST_F(CheckCommand, ARecordedCaseHoldsItsModelButFollowsItsKernel) {
  ASSERT_EQ(tilesim("record abs.onnx -o model"), 0);
  ASSERT_EQ(tilesim("record abs.s -o kernel"), 0);
  remove("abs.onnx");
  edit("abs.s", "abs.s", "dst_zero=-100", "dst_zero=-99");
  EXPECT_EQ(tilesim("check model kernel"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("ok    model"), HasSubstr("every element; too high by 1")));
}

TEST_F(CheckCommand, OtherNumericsAreTracedToTheirOperator) {
  save("x.npy", random_array({int8, {3, 256, 15}}, 1));
  ASSERT_EQ(tilesim("record abs.onnx -i x.npy -o even"), 0);
  ASSERT_EQ(tilesim("record abs.onnx -i x.npy -o floor --set numerics.rounding=floor"), 0);
  EXPECT_EQ(tilesim("check even --set numerics.rounding=floor"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("cause     Abs"), HasSubstr("on run 1 of "),
                          HasSubstr("it rounds down")));
  EXPECT_EQ(tilesim("check floor"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("in the stored outputs, Abs"), HasSubstr("it rounds down")));
}

TEST_F(CheckCommand, ABareModelIsHeldToRealArithmetic) {
  EXPECT_EQ(tilesim("check shapes/model.tflite"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("9 operators within the bounds"), HasSubstr("saturated")));
  remove("shapes/output_0.npy");
  EXPECT_EQ(tilesim("check shapes --set numerics.accumulator_bits=16"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("is outside its bound"),
                          HasSubstr("an accumulator of 16 bits wraps around")));
}

TEST_F(CheckCommand, AKernelAloneHasNothingToPass) {
  EXPECT_EQ(tilesim("check abs.s"), 2);
  EXPECT_THAT(out_, HasSubstr("--against MODEL"));
}

TEST_F(CheckCommand, TensorsFromElsewhereAreTracedToTheFirstWrongOperator) {
  ASSERT_EQ(tilesim("run shapes/model.tflite -i shapes/input_0.npy --dump good -o good"), 0);
  ASSERT_EQ(
      tilesim(
          "run shapes/model.tflite -i shapes/input_0.npy --dump bad --set numerics.rounding=floor"),
      0);
  const std::string against = " --against shapes/model.tflite -i shapes/input_0.npy";
  save("good/tensor_stray.npy", array("shapes/input_0.npy"));
  EXPECT_EQ(tilesim("check good" + against), 2);
  EXPECT_THAT(out_, HasSubstr("no operator has a result for tensor_stray.npy"));
  remove("good/tensor_stray.npy");
  EXPECT_EQ(tilesim("check good" + against), 0);
  EXPECT_THAT(out_, HasSubstr("9 tensors as the model gives them"));
  EXPECT_EQ(tilesim("check bad" + against), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("CONV_2D 'shapes/stem/Relu' is wrong"),
                          HasSubstr("mistake   it rounds down")));

  flip_a_bit("good/output_0.npy");
  EXPECT_EQ(tilesim("check good" + against), 1);
  EXPECT_THAT(out_, HasSubstr("SOFTMAX"));
  EXPECT_EQ(tilesim("check good --against shapes/model.tflite"), 2);
  EXPECT_THAT(out_, HasSubstr("is missing; accepted: -i, or input_0.npy"));
  EXPECT_EQ(tilesim("check ." + against), 2);
  EXPECT_THAT(out_, HasSubstr("none of the model's results"));
}

TEST_F(CheckCommand, AnOutputThatNoOperatorComputesIsCheckedToo) {
  work_.write("two.onnx",
              as_text(OnnxText{"(int8[4] x) => (int8 y, int8 x) { y = Neg(x) }"}.file()));
  ASSERT_EQ(tilesim("record two.onnx -o both"), 0) << err_;
  EXPECT_EQ(tilesim("check both --against two.onnx"), 0) << out_;
  flip_a_bit("both/output_1.npy");
  EXPECT_EQ(tilesim("check both --against two.onnx"), 1) << out_;
}

}  // namespace
}  // namespace tilesim::test
