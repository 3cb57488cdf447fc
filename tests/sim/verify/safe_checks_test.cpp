// What a command must not take for granted under its default settings.

#include <nlohmann/json.hpp>

#include "tests/support/check_command.h"
#include "tests/support/onnx_text.h"

namespace tilesim::test {
namespace {

class SafeChecks : public CheckCommand {
 protected:
  void write_case(std::string_view folder, std::string_view keys) {
    work_.write(fmt::format("{}/case.json", folder), fmt::format("{{{}}}", keys));
  }
  nlohmann::json report(std::string_view arguments) {
    EXPECT_EQ(tilesim(fmt::format("run {} --json -", arguments)), 0) << err_;
    return nlohmann::json::parse(out_);
  }
};

TEST_F(SafeChecks, AKernelIsSanitizedUnlessThatIsTurnedOff) {
  // The store starts so late that the race cannot show.
  edit("abs.s", "racy.s", "sync from=vector, to=store", "li r2, 2000\nagain: loop r2, again");
  edit("abs.s", "idle.s", "store dst=y, src=tile", "");
  ASSERT_EQ(tilesim("asm racy.s -o racy.tsp"), 0) << err_;
  for (const char* command : {"run racy.s", "run racy.tsp", "run idle.s", "record racy.s -o case",
                              "check racy.s --against abs.onnx", "check case",
                              "check idle.s --baseline cycles.json --update",
                              "sweep racy.s --vary memory.latency=10,20"}) {
    EXPECT_EQ(tilesim(command), 3) << command;
    EXPECT_EQ(tilesim(fmt::format("{} --no-sanitize", command)), 0) << command << out_ << err_;
  }
  EXPECT_EQ(tilesim("run racy.s --sanitize --no-sanitize"), 2);
}

TEST_F(SafeChecks, AMisnamedAnswerIsAnError) {
  for (const char* name : {"output0.npy", "Output_0.npy", "output_0.NPY", "output.npy",
                           "output_0.bin", "output_0.npy.txt", "output_0", "expected.npy",
                           "outputs.npz", "outputs/0.npy", "expected/output_0.npy"}) {
    remove("case");
    write_case("case", R"("model": "../shapes/model.tflite")");
    work_.write(fmt::format("case/{}", name), expected_output());
    EXPECT_EQ(tilesim("check case"), 2) << name;
    EXPECT_THAT(out_, HasSubstr(fmt::format("case/{}: it looks like", pieces(name, '/')[0])));
  }
  work_.write("shapes/output_1 (copy).npy", expected_output());
  EXPECT_EQ(tilesim("check shapes"), 2);
}

TEST_F(SafeChecks, ABatchOfNoRowsIsAnError) {
  save("shapes/input_0.npy", {DataType::int8, {0, 24, 24, 3}});
  save("shapes/output_0.npy", {DataType::int8, {0, 4}});
  EXPECT_EQ(tilesim("check shapes"), 2);
  EXPECT_THAT(out_, HasSubstr("nothing to compute"));
}

TEST_F(SafeChecks, AMisnamedInputOrCaseFileIsAnError) {
  write_case("all/a", R"("model": "../../shapes/model.tflite")");
  ASSERT_EQ(shell("cp shapes/input_0.npy all/a/input0.npy"), 0);
  EXPECT_EQ(tilesim("check all"), 2);
  ASSERT_EQ(shell("mv all/a/input0.npy all/a/input_0.npy && cp -r shapes all/b"), 0);
  EXPECT_EQ(tilesim("check all"), 0) << out_;
  ASSERT_EQ(shell("mv all/b/case.json all/b/cases.json"), 0);
  EXPECT_EQ(tilesim("check all"), 2);
  EXPECT_THAT(out_, HasSubstr("all/b: it looks like a case"));
}

TEST_F(SafeChecks, ACasesToleranceHoldsAgainstAModel) {
  edit("abs.s", "one_off.s", "dst_zero=-100", "dst_zero=-99");
  edit("abs.s", "two_off.s", "dst_zero=-100", "dst_zero=-98");
  for (const auto& [kernel, lsb, status] : {std::tuple{"one_off", "0", 1},
                                            {"one_off", "1", 0},
                                            {"one_off", "1.0", 0},
                                            {"one_off", "1.5", 2},
                                            {"two_off", "1", 1}}) {
    write_case("case", fmt::format(R"("model": "../{}.s", "against": "../abs.onnx", "lsb": {})",
                                   kernel, lsb));
    EXPECT_EQ(tilesim("check case"), status) << kernel << ' ' << lsb << out_;
  }
  edit("two_off.s", "two_off.s", "dst_zero=-98", "dst_zero=-99");
  EXPECT_EQ(tilesim("check tilesim-failures"), 0) << out_;
}

TEST_F(SafeChecks, StoredOutputsDoNotExcuseAKernelFromItsModel) {
  edit("abs.s", "wrong.s", "dst_zero=-100", "dst_zero=-99");
  ASSERT_EQ(tilesim("record wrong.s -o case"), 0) << err_;
  write_case("case", R"("model": "../wrong.s", "against": "../abs.onnx")");
  EXPECT_EQ(tilesim("check case"), 1) << out_;
  write_case("case", R"("model": "../wrong.s", "against": "../missing.onnx")");
  EXPECT_EQ(tilesim("check case"), 2) << out_;
}

TEST_F(SafeChecks, TheDenseExampleEqualsItsModel) {
  const std::string folder = source_path("examples/dense");
  EXPECT_EQ(tilesim(fmt::format("check '{0}/dense.s' --against '{0}/dense.onnx'", folder)), 0);
  EXPECT_THAT(out_, HasSubstr("equal to the model"));
}

TEST_F(SafeChecks, WrongValuesAreDiagnosedBesideTheFindings) {
  edit("abs.s", "short.s", "dst=y, src=tile", "dst=y, src=tile, shape=[255, 15]");
  for (const char* command : {"check short.s --against abs.onnx", "check tilesim-failures"}) {
    EXPECT_EQ(tilesim(command), 1) << command;
    EXPECT_THAT(out_, AllOf(HasSubstr("the last row"), HasSubstr("output left unwritten")));
  }
}

TEST_F(SafeChecks, ACaseKeepsAnArrayThatTakesAnInitializersPlace) {
  const OnnxText model{"(float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }"};
  work_.write("add.onnx", as_text(model.file()));
  save("x.npy", floats({2}, {10, 20}));
  ASSERT_EQ(tilesim("record add.onnx -i x.npy -i w=x.npy -o case"), 0) << err_;
  ASSERT_EQ(tilesim("record add.onnx -o case"), 0) << err_;
  EXPECT_EQ(floats_of(array("case/output_0.npy")), (Floats{20, 40}));
  EXPECT_EQ(tilesim("check case"), 0) << out_;
}

TEST_F(SafeChecks, TheReferenceThatGivesTheAnswersIsNamed) {
  Ints one_colour;
  for (int pixel = 0; pixel < 24 * 24; ++pixel) one_colour.insert(one_colour.end(), {103, -28, 64});
  save("shapes/input_0.npy", array_of(DataType::int8, {1, 24, 24, 3}, one_colour));
  // From LiteRT 2.4.1's reference kernels.
  save("shapes/output_0.npy", array_of(DataType::int8, {1, 4}, {-75, 75, -128, -128}));
  for (const char* command : {"check shapes", "check shapes --against shapes/model.tflite"}) {
    EXPECT_EQ(tilesim(command), 1);
    EXPECT_THAT(out_, HasSubstr("; it passes with --set numerics.reference=litert\n"));
    EXPECT_EQ(tilesim(fmt::format("{} --set numerics.reference=litert", command)), 0);
  }
}

class DimFlag : public SafeChecks {
 protected:
  DimFlag() {
    const OnnxText model{"(float[batch,tokens] x) => (float[batch,tokens] y) { y = Abs(x) }"};
    work_.write("open.onnx", as_text(model.file()));
  }
};

TEST_F(DimFlag, SizesAreGivenOrRefusedByEveryCommand) {
  for (const char* command :
       {"run open.onnx", "compile open.onnx -o open.tsp", "compile open.onnx --emit graph",
        "check open.onnx", "record open.onnx -o case", "sweep open.onnx --vary vector.lanes=8"}) {
    EXPECT_EQ(tilesim(command), 2) << command;
    EXPECT_THAT(out_ + err_, AllOf(HasSubstr("tokens"), HasSubstr("--dim"))) << command;
    EXPECT_EQ(tilesim(fmt::format("{} --dim tokens=50", command)), 0) << command << err_;
    EXPECT_THAT(out_ + err_, HasSubstr("batch")) << command;
  }
  EXPECT_EQ(array("case/output_0.npy").shape, (Dims{1, 50}));
  EXPECT_EQ(tilesim("check case"), 0) << out_;
  for (const char* bad : {"open.onnx --dim tokens", "open.onnx --dim tokens=-1",
                          "open.onnx --dim tokens=0", "open.onnx --dim token=5",
                          "open.onnx --dim tokens=1 --dim tokens=2", "open.tsp --dim tokens=50"}) {
    EXPECT_EQ(tilesim(fmt::format("run {}", bad)), 2) << bad;
  }
}

TEST_F(DimFlag, SizesAreInTheReport) {
  const nlohmann::json assumed = report("open.onnx --dim tokens=50");
  EXPECT_EQ(assumed["bytes_written"], 4 * 50);
  EXPECT_EQ(assumed["open_sizes"], R"({"batch": 1, "tokens": 50})"_json);
  ASSERT_EQ(tilesim("compile open.onnx --dim tokens=50 -o open.tsp"), 0);
  ASSERT_EQ(tilesim("disasm open.tsp -o open.s"), 0);
  ASSERT_EQ(tilesim("run open.s"), 0);
  EXPECT_THAT(out_, HasSubstr("batch=1 (a batch that nothing gave; --dim sets it), tokens=50\n"));
  EXPECT_EQ(report("open.onnx --dim tokens=50 --dim batch=3")["bytes_written"], 4 * 150);
}

TEST_F(DimFlag, SizesCanBeSweptAndEachHasItsOwnFront) {
  const std::string sweep =
      "sweep open.onnx --vary dim.tokens=100,4000 --vary memory.latency=10,90";
  ASSERT_EQ(tilesim(sweep + " --csv rows.csv"), 0) << err_;
  const std::string rows = file("rows.csv");
  const std::vector<std::string_view> lines = pieces(rows, '\n');
  ASSERT_EQ(lines.size(), 6);
  for (const std::string_view line : std::span(lines).subspan(1, 4)) {
    const std::vector<std::string_view> fields = pieces(line, ',');
    const nlohmann::json alone = report(
        fmt::format("open.onnx --dim tokens={} --set memory.latency={}", fields[0], fields[1]));
    EXPECT_EQ(fields[3], alone["cycles"].dump());
    EXPECT_EQ(fields[8], fields[1] == "10" ? "1" : "0");
  }
  EXPECT_EQ(tilesim(sweep + " --minimize cycles"), 2);
  EXPECT_EQ(tilesim(sweep + " --dim tokens=5"), 2);
}

}  // namespace
}  // namespace tilesim::test
