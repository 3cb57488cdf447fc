// The built command, as users and their scripts meet it.

#include <nlohmann/json.hpp>

#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;

const std::string kModel = R"("$E/shapes/model.tflite")";
const std::string kInput = R"( -i "$E/shapes/input_0.npy")";

TEST_F(Command, RunGivesTflitesAnswerATableAndAReportThatAddsUp) {
  ASSERT_EQ(tilesim("run " + kModel + kInput + " -o a/b --json r.json"), 0) << err_;
  EXPECT_EQ(file("a/b/output_0.npy"), expected_output());
  EXPECT_THAT(out_, AllOf(HasSubstr("DEPTHWISE_CONV_2D"), HasSubstr("limited by: matrix unit")));
  EXPECT_EQ(err_, "");

  const Json report = Json::parse(file("r.json"));
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["operators"][0]["macs"], 24 * 24 * 16 * 27);
  int64_t total = 0;
  for (const Json& op : report["operators"]) {
    EXPECT_EQ(op["cycles"], op["compute_cycles"].get<int>() + op["traffic_cycles"].get<int>() +
                                op["setup_cycles"].get<int>());
    total += op["cycles"].get<int>();
  }
  EXPECT_EQ(report["cycles"], total);
  for (const Json& unit : report["units"]) EXPECT_GE(unit["idle_cycles"], 0);
}

TEST_F(Command, AModelItsProgramAndItsTextGiveTheSameReport) {
  const std::string small = R"( -c "$E/small.toml" --set scratchpad.size=4KiB)";
  ASSERT_EQ(tilesim("run " + kModel + small + " --json -"), 0);
  EXPECT_THAT(err_, HasSubstr("seeded random"));
  const std::string report = out_;
  ASSERT_EQ(tilesim("compile " + kModel + small + " -o m.tsp"), 0);
  ASSERT_EQ(tilesim("disasm m.tsp -o m.s"), 0);
  ASSERT_EQ(tilesim("asm m.s -o again.tsp"), 0);
  EXPECT_TRUE(file("again.tsp") == file("m.tsp"));
  for (const std::string program : {"m.tsp", "m.s"}) {
    ASSERT_EQ(tilesim(fmt::format("run {}{} --json - -o out", program, kInput)), 0);
    EXPECT_EQ(out_, report);
    EXPECT_EQ(file("out/output_0.npy"), expected_output());
  }
  EXPECT_EQ(tilesim("run m.tsp -c default --json -"), 0);
  EXPECT_LT(Json::parse(out_)["cycles"], Json::parse(report)["cycles"]);
  EXPECT_EQ(tilesim("run m.tsp --set scratchpad.alignment=32"), 2);
}

TEST_F(Command, ADumpHasAFileAndAnIndexEntryForEachResult) {
  ASSERT_EQ(tilesim("run " + kModel + kInput + " --dump d"), 0);
  const Json tensors = Json::parse(file("d/index.json"))["tensors"];
  ASSERT_EQ(tensors.size(), 9);
  EXPECT_EQ(tensors[8]["operator"]["op"], "SOFTMAX");
  EXPECT_EQ(tensors[8]["quantization"]["zero_points"][0], -128);
  EXPECT_EQ(file("d/" + tensors[8]["file"].get<std::string>()), expected_output());

  work_.write("k.s", ".output \"../a b\\x1b\", int8, [1]\nhalt");
  ASSERT_EQ(tilesim("run k.s --dump e --no-sanitize"), 0);
  EXPECT_THAT(work_.contents(), ::testing::Contains("e/tensor_..%2Fa%20b%1B.npy"));
  EXPECT_THAT(out_, HasSubstr("'../a b?'"));

  work_.write("k.s", R"(.tensor a, int8, [2], strides=[2000000000], transient=0
      .tensor b, int8, [2], strides=[2000000000], transient=1
      halt)");
  EXPECT_EQ(tilesim("run k.s --dump f"), 2);
  EXPECT_THAT(err_, HasSubstr("the strides of the transient tensors skip 3999999998 bytes"));
}

TEST_F(Command, BadInputExits2WithTheCause) {
  work_.write("empty", "");
  work_.write("cut.tflite", read_text(source_path("examples/shapes/model.tflite")).substr(0, 5000));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "a command is missing"},
      {"rum x", "did you mean 'run'"},
      {"run", "found 0 operands; accepted: FILE"},
      {"run x --jso y", "unrecognised option '--jso'"},
      {"run absent.tflite", "absent.tflite: cannot read it: No such file"},
      {"run empty", "the file is empty"},
      {"run cut.tflite", "cut.tflite: the TFLite file is damaged"},
      {"run " + kModel + " -i empty", "empty: the file is empty; accepted: a NumPy"},
      {"run " + kModel + R"( -i "$E/shapes/output_0.npy")",
       "found int8[1, 4]; accepted: int8[1, 24, 24, 3]"},
      {"run " + kModel + " --set matrix.row=8", "did you mean 'matrix.rows'"},
      {"run " + kModel + " --max-cycles many", "--max-cycles is 'many'"},
      {"compile " + kModel, "'--output' is required"},
      {"disasm " + kModel, "this is a model; accepted by this command: a compiled program"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(tilesim(arguments), 2) << arguments;
    EXPECT_THAT(err_, HasSubstr(message));
    EXPECT_EQ(out_, "");
  }
}

TEST_F(Command, AFailureLeavesOldFilesWholeAndNoNewOnes) {
  work_.write("k.s", "halt");
  ASSERT_EQ(tilesim("run k.s --json r.json"), 0);
  const std::string old = file("r.json");
  EXPECT_EQ(tilesim("run " + kModel + " --max-cycles 100 -o out --json r.json"), 3);
  EXPECT_EQ(tilesim("run " + kModel + " -o new/out --json r.json/inside"), 2);
  EXPECT_EQ(tilesim("asm k.s -o ./k.s"), 2);
  EXPECT_THAT(err_, HasSubstr("also an input"));
  EXPECT_THAT(work_.contents(), ::testing::ElementsAre("k.s", "r.json"));
  EXPECT_EQ(file("r.json") + file("k.s"), old + "halt");
}

TEST_F(Command, NoOutputReplacesAnIncludedFileOrAnotherOutput) {
  work_.write("base.toml", "clock_mhz = 1");
  work_.write("mine.toml", "extends = 'base.toml'");
  work_.write("w.bin", "w");
  work_.write("k.s", ".data d\n.incbin \"w.bin\"\nhalt");
  EXPECT_EQ(tilesim("asm k.s -o w.bin"), 2);
  EXPECT_EQ(tilesim("run k.s -c mine.toml --json base.toml"), 2);
  EXPECT_EQ(tilesim("run k.s --dump d --json d/index.json"), 2);
  EXPECT_EQ(file("w.bin") + file("base.toml"), "wclock_mhz = 1");
  EXPECT_EQ(work_.contents().size(), 4);
}

TEST_F(Command, HelpVersionAndConfigGoToStandardOutput) {
  EXPECT_EQ(tilesim("--version"), 0);
  EXPECT_THAT(out_, ::testing::MatchesRegex("tilesim [0-9.]+\n"));
  EXPECT_EQ(tilesim("--help"), 0);
  EXPECT_THAT(out_, HasSubstr("disasm"));
  EXPECT_EQ(tilesim("compile --help"), 0);
  EXPECT_THAT(out_, HasSubstr("--set KEY=VALUE"));
  EXPECT_EQ(tilesim("config --set scratchpad.size=1MiB"), 0);
  EXPECT_THAT(out_, HasSubstr("# fit; 16 to 268435456 bytes\nsize = 1048576\n"));
}

}  // namespace
}  // namespace tilesim::test
