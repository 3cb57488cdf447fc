// `tilesim op`, through the built command.

#include <nlohmann/json.hpp>

#include "sim/frontends/op/catalogue.h"
#include "sim/io/npy.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::Not;

const std::string kAbs = "op abs --x 1 --x-scale 0.25 --x-zero 5 --y-scale 0.5";

class OpCommand : public Command {
 protected:
  Json json_of(std::string_view arguments) {
    EXPECT_EQ(tilesim(fmt::format("{} --json -", arguments)), 0) << arguments << '\n' << err_;
    return Json::parse(out_);
  }
};

TEST_F(OpCommand, ShowsCodesRealsErrorsTheBlockAndTheCycles) {
  ASSERT_EQ(tilesim(kAbs + " --instructions"), 0) << err_;
  EXPECT_THAT(out_, AllOf(ContainsRegex(R"(\[0\] +1 +-1 +2 +1 +1 +0 +0\.5)"),
                          ContainsRegex("src_zero +5 "), ContainsRegex("multiplier +1073741824 "),
                          ContainsRegex("[0-9]+ compute . [0-9]+ traffic . [0-9]+ setup"),
                          HasSubstr("1 near, 0 far"), HasSubstr("vabs dst=")));
  ASSERT_EQ(tilesim("op abs --x-shape 100 --y-scale 3 --param-distance 1MiB"), 0);
  EXPECT_THAT(out_,
              AllOf(HasSubstr("worst ["), HasSubstr("0 near, 1 far"), Not(HasSubstr("vabs"))));
  EXPECT_THAT(err_, HasSubstr("seeded random"));
}

TEST_F(OpCommand, EachExampleInTheHelpGivesTheValuesWorkedOutByHand) {
  const std::map<std::string_view, std::vector<double>> answers = {
      {"abs", {2}},
      {"sign", {-1, 0, 1}},
      {"add", {14}},
      {"mul", {15}},
      {"sum", {6}},
      {"max", {6}},
      {"min", {3}},
      {"prelu", {6, -2, -2, 2}},
      {"layernorm", {-1, -1, 1, 1}},
      {"depthwise", {-3, 13, -4, 16}},
      {"quantize", {0, 3, 5, 127}},
      {"fake-quant", {0.5, -2.5, 3, 0, -4, 10}}};
  for (const CatalogueEntry& op : op_catalogue()) {
    ASSERT_EQ(tilesim(fmt::format("op {} --help", op.name)), 0);
    EXPECT_THAT(out_, HasSubstr(std::string(op.example)));
    EXPECT_EQ(out_.find("--w-shape N") != std::string::npos, op.takes("w"));
    const Json result = json_of(fmt::format("op {} {}", op.name, op.example));
    EXPECT_EQ(result["schema"], 1);
    EXPECT_EQ(result["within_bounds"], true);
    if (!answers.contains(op.name)) continue;
    EXPECT_EQ(result["results"][0]["values"].get<std::vector<double>>(), answers.at(op.name));
  }
}

TEST_F(OpCommand, ConvertsRawSignsInAStepOfItsOwn) {
  const Json results =
      json_of("op sign --x 4,5,6 --x-zero 5 --y-scale 0.125 --y-zero 3")["results"];
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["values"], Json({-1, 0, 1}));
  EXPECT_EQ(results[1]["op"], "QUANTIZE");
  EXPECT_EQ(results[1]["values"], Json({-5, 3, 11}));
}

TEST_F(OpCommand, ItsKernelRunsToTheSameValuesAndCycles) {
  const Array x = array_of(DataType::int16, {1, 1, 1, 1, 1, 2, 2}, {-300, 2, 3, 4});
  work_.write("x.npy", as_text(format_npy(x)));
  const Json result = json_of("op sum --x x.npy -o first --save-kernel sum.s");
  EXPECT_EQ(parse_npy(bytes_of(file("first/output_0.npy"))),
            array_of(DataType::int16, {1, 1, 1, 1, 1, 2, 1}, {-298, 7}));
  EXPECT_THAT(file("sum.s"), AllOf(HasSubstr("src=x,"), HasSubstr("store dst=y,")));
  EXPECT_EQ(json_of("run sum.s -i x.npy -o second")["cycles"], result["report"]["cycles"]);
  EXPECT_EQ(values_of(parse_npy(bytes_of(file("second/output_0.npy")))), (Ints{-298, 7}));
}

TEST_F(OpCommand, TheCompactPathTakesFewerCyclesForEqualValues) {
  const Json compact = json_of("op abs --x-shape 64,16");
  const Json rows = json_of("op abs --x-shape 64,16 --no-compact");
  EXPECT_EQ(compact["results"], rows["results"]);
  EXPECT_LT(compact["report"]["cycles"], rows["report"]["cycles"]);
}

TEST_F(OpCommand, Exits1WhenANarrowAccumulatorWraps) {
  EXPECT_EQ(tilesim("op sum --x 100 --x-shape 100 --y-scale 100 --set numerics.accumulator_bits=8"),
            1);
  EXPECT_THAT(err_, AllOf(HasSubstr("SUM"), HasSubstr("is 0, against 100")));
  EXPECT_THAT(out_, HasSubstr("0 of 1 within the bound"));
}

TEST_F(OpCommand, RefusesBadInputByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"abz --x 1", "did you mean 'abs'"},
      {"abs", "x is not described"},
      {"abs --x 128", "--x has '128'; accepted: integers from -128 to 127"},
      {"abs --x 1.5", "--x has '1.5'"},
      {"abs --x 70000 --x-type float16", "range of float16"},
      {"abs --x 1,2,3 --x-shape 2,2", "--x has 3 values"},
      {"abs --x-shape 2,-2", "--x-shape has '-2'"},
      {"abs --x 1 --x-type int3", "--x-type is 'int3'"},
      {"abs --x 1 --x-scale -0.5", "--x-scale is '-0.5'; accepted: finite values above 0"},
      {"max --x 1 --y-scale nan", "--y-scale is 'nan'"},
      {"abs --x 1 --x-type uint8 --y-zero -1", "--y-zero has '-1'"},
      {"abs --x 1 --x-type float32 --x-scale 2", "--x-scale is given, but x is float32"},
      {"abs --x 1 --x-type int64 --x-scale 2", "x is plain int64"},
      {"abs --x 1,2 --x-scale 1,2", "--x-axis is missing"},
      {"abs --x 1,2,3 --x-scale 1,2 --x-axis 0", "the 3 of axis 0"},
      {"abs --x 1 --axes 0", "abs does not use --axes"},
      {"abs --x 1 --format caffe", "--format is 'caffe'"},
      {"abs --x 1 --x-type float32 --param-distance 64", "no parameter block"},
      {"add --x-shape 2,3 --w-shape 2", "shapes [2, 3] and [2]"},
      {"sum --x-shape 2,3 --axes 1,-1", "each axis once"},
      {"layernorm --x-shape 2,3 --axes 0", "the last axes"},
      {"layernorm --x 1 --format tflite", "TFLite has no layernorm"},
      {"slice --x 1,2 --slice ::0", "no step of 0"},
      {"depthwise --x-shape 1,4,4,2 --padding full", "--padding is 'full'"},
      {"fake-quant --x 1 --levels 3,2", "--levels is '3,2'"}};
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(tilesim("op " + arguments + " -o out"), 2) << arguments;
    EXPECT_THAT(err_, HasSubstr(message));
  }
  EXPECT_THAT(work_.contents(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace tilesim::test
