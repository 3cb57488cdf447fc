#include "sim/verify/probes/probes.h"
#include "tests/support/check_command.h"
#include "tests/support/onnx_text.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;
using ::testing::Contains;
using ::testing::IsSupersetOf;
using Against = CheckCommand;

TEST_F(Against, PassesRightKernelsAndSavesNothing) {
  ASSERT_EQ(tilesim("compile shapes/model.tflite -o shapes.tsp --set scratchpad.size=8KiB"), 0);
  EXPECT_EQ(tilesim("check abs.s pipelined.s --against abs.onnx --sanitize"), 0) << out_;
  EXPECT_EQ(tilesim("check shapes.tsp --against shapes/model.tflite"), 0) << out_;
  EXPECT_FALSE(exists("tilesim-failures"));
}

TEST_F(Against, NamesTheMistakeInAKernel) {
  const std::vector<std::array<std::string_view, 3>> faults = {
      {"src_zero=4", "src_zero=0", "the input's zero point is ignored"},
      {"src_zero=4", "src_zero=-4", "the input's zero point is added, not subtracted"},
      {"src_zero=4", "src_zero=8", "the input's zero point is removed twice"},
      {"dst_zero=-100", "dst_zero=0", "the output's zero point is left out"},
      {"dst_zero=-100", "dst_zero=100", "the output's zero point is subtracted"},
      {"scale=0.5, dst", "scale=2, dst", "the ratio of the scales is inverted"},
      {"scale=0.5, dst", "dst", "the rescale is left out"},
      {"scale=0.5, dst", "multiplier=1, shift=2, dst", "a shift one too large"},
      {"params=p1", "params=p1, round=away", "ties away from zero"},
      {"params=p1", "params=p1, round=floor", "it rounds down"},
      {"params=p1", "params=p1, src_type=uint8", "the input is read with the wrong signedness"},
      {"params=p1", "params=p1, dst_type=uint8", "the result is clamped with the wrong signedness"},
      {"params=p1", "params=none", "the codes are used as they are"},
      {"params=p1", "params=p1, shape=[3840], dst_strides=[1], src_strides=[1]",
       "a flat loop runs over padded data"},
      {"src=x", "src=x, shape=[3840], dst_strides=[1]", "dense input is read as if padded"},
      {"dst=y, src=tile", "dst=y, src=tile, shape=[3840], src_strides=[1]",
       "a padded result is stored as if dense"},
      {"dst=y, src=tile", "dst=y, src=tile, shape=[255, 15]", "the last row is left out"},
      {"sync from=load, to=vector", "", "the input is read before it has been loaded"},
  };
  for (const auto& [from, to, mistake] : faults) {
    edit("abs.s", "wrong.s", from, to);
    EXPECT_EQ(tilesim("check wrong.s --against abs.onnx --no-sanitize"), 1) << to;
    EXPECT_THAT(out_, HasSubstr(mistake));
  }
}

TEST_F(Against, FindsAKernelThatIsWrongOnlyAtTheMostNegativeCodeAndSavesTheCase) {
  // One element, which random data alone would seldom make -128.
  work_.write(
      "one.onnx",
      as_text(OnnxText{R"((int8[1] x) => (int8[1] y) <float one = {1.0}, int8 low = {-128}> {
      real = DequantizeLinear(x, one) size = Abs(real) y = QuantizeLinear(size, one, low) })"}
                  .file()));
  work_.write("one.s", R"(.input x, int8, [1]
    .output y, int8, [1]
    .block shift, abs, dst_zero=-128, max=-1
    li r1, shift
    pload.near p1, r1, 0, bytes=24
    load 0, x, [1]
    signal load, vector
    wait load, vector
    vabs 0, 0, [1], p1
    signal vector, store
    wait vector, store
    store y, 0, [1]
    halt)");
  EXPECT_EQ(tilesim("check one.s --against one.onnx -o found"), 1) << out_;
  EXPECT_THAT(out_, AllOf(HasSubstr("only where the input is code -128"),
                          HasSubstr("as the case found/one")));
  EXPECT_EQ(values_of(array("found/one/input_0.npy")), Ints{-128});
  EXPECT_EQ(values_of(array("found/one/output_0.npy")), Ints{0});

  EXPECT_EQ(tilesim("check found"), 1);
  EXPECT_THAT(out_, HasSubstr("the lowest code is read as the one above it"));
  edit("one.s", "one.s", ", max=-1", "");
  EXPECT_EQ(tilesim("check found"), 0);
  EXPECT_EQ(tilesim("check one.s --against one.onnx"), 0);
}

TEST_F(Against, TheModelKeepsItsSourceFormatsNumericsUnlessTheyAreSet) {
  ASSERT_EQ(tilesim("compile shapes/model.tflite -o up.tsp --set numerics.rounding=up"), 0);
  EXPECT_EQ(tilesim("check up.tsp --against shapes/model.tflite"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("CONV_2D 'shapes/stem/Relu' is wrong"), HasSubstr("ties up")));
  EXPECT_EQ(tilesim("check up.tsp --against shapes/model.tflite --set numerics.rounding=up"), 0);
}

TEST_F(Against, ACaseWithoutOutputsCanNameTheModel) {
  work_.write("case.json", R"({"model": "abs.s", "against": "abs.onnx"})");
  EXPECT_EQ(tilesim("check ."), 0);
  edit("abs.s", "abs.s", "src_zero=4", "src_zero=0");
  EXPECT_EQ(tilesim("check ."), 1);
}

TEST_F(Against, TheDeclarationsMustAgree) {
  edit("abs.s", "stale.s", "scale=0.5, zero_point", "scale=0.125, zero_point");
  EXPECT_EQ(tilesim("check stale.s --against abs.onnx"), 1);
  EXPECT_THAT(
      out_,
      HasSubstr("the codes are right, but the kernel's output 'y' is declared with scale 0.125"));
  EXPECT_EQ(tilesim("check $E/kernels/abs.s --against abs.onnx"), 2);
  EXPECT_THAT(out_, HasSubstr("is int8[16, 15]; accepted: int8[256, 15], as in the model"));
  EXPECT_EQ(tilesim("check abs.s --against abs.s"), 2);
}

TEST_F(Against, AFaultIsSavedAsACaseToo) {
  edit("abs.s", "stuck.s", "sync from=load", "wait from=load");
  EXPECT_EQ(tilesim("check stuck.s --against abs.onnx"), 3);
  EXPECT_EQ(tilesim("check tilesim-failures/stuck"), 3);
  EXPECT_THAT(out_, HasSubstr("deadlock"));
}

TEST_F(Against, InputsThatTheModelRefusesAreLeftOut) {
  work_.write("div.onnx",
              as_text(OnnxText{"(int32[3] x, int32[3] d) => (int32 y) { y = Div(x, d) }"}.file()));
  ASSERT_EQ(tilesim("compile div.onnx -o div.tsp"), 0);
  EXPECT_EQ(tilesim("check div.tsp --against div.onnx"), 0) << out_;
  EXPECT_THAT(out_, HasSubstr("the model faults on"));
}

TEST_F(Against, IndicesAreValid) {
  work_.write(
      "pick.onnx",
      as_text(OnnxText{"(float[2] x, int32[3] i) => (float y) { y = Gather(x, i) }"}.file()));
  ASSERT_EQ(tilesim("compile pick.onnx -o pick.tsp"), 0);
  EXPECT_EQ(tilesim("run pick.tsp"), 0) << out_;
  EXPECT_EQ(tilesim("check pick.tsp --against pick.onnx"), 0) << out_;
  EXPECT_THAT(out_, ::testing::Not(HasSubstr("the model faults on")));
}

std::set<int64_t> probed(const Model& model, std::string_view kind) {
  std::set<int64_t> values;
  for (const Probe& probe : probes_for(model.graph)) {
    if (!probe.label.starts_with(kind)) continue;
    for (const int64_t value : values_of(probe.inputs[0])) values.insert(value);
  }
  return values;
}

TEST(Probes, HoldEveryCodeOfEightBits) {
  EXPECT_EQ(probed(unary_model(Format::onnx, "ABS", {}, {0, 0, 0}, {}), "every code").size(), 256);
}

TEST(Probes, HoldTheExtremesTheZeroPointAndTheTiesOfWiderTypes) {
  const Model model = unary_model(Format::onnx, "ABS", {1, 300, int16}, Ints(8), {1024, 0, int16});
  EXPECT_THAT(probed(model, "extremes"), IsSupersetOf({-32768, -32767, 32767}));
  EXPECT_EQ(probed(model, "values around zero"), (std::set<int64_t>{298, 299, 300, 301, 302}));
  const std::set<int64_t> ties = probed(model, "ties (");
  EXPECT_THAT(ties, AllOf(Contains(300 + 512), Contains(300 - 1536)));
  for (const int64_t code : ties) EXPECT_EQ(std::abs(code - 300) % 1024, 512);
}

class AgainstVela : public CheckCommand {
 protected:
  AgainstVela() { std::filesystem::copy(source_path("tests/fixtures/ethosu"), work_.path("")); }

  /// The words of a command, as a file has them.
  static std::string words(const std::vector<uint32_t>& all) {
    return std::string(as_text(bytes_of(all)));
  }
};

TEST_F(AgainstVela, PassesWhatVelaCompiledRightlyInAnyFormat) {
  EXPECT_EQ(tilesim("check unsigned_u65_apart.tflite unsigned_u55.npz --against unsigned.tflite"),
            0)
      << out_;
  EXPECT_THAT(out_, HasSubstr("equal to the model in"));
  EXPECT_EQ(tilesim("check unsigned_u55.npz --against lstm.tflite"), 2);
  EXPECT_THAT(out_, HasSubstr("the compiled file's input 'input_0' is uint8[1, 4, 4, 8]"));
}

TEST_F(AgainstVela, SavesACaseThatFailsUntilTheFileIsMended) {
  // NPU_SET_OFM_ZERO_POINT
  edit("unsigned_u65_apart.tflite", "wrong.tflite", words({130 << 16 | 0x118}), words({0x118}));
  EXPECT_EQ(tilesim("check wrong.tflite --against unsigned.tflite --junit junit.xml"), 1);
  EXPECT_THAT(out_, HasSubstr("the output's zero point is left out"));
  EXPECT_THAT(file("junit.xml"), HasSubstr("<failure"));
  EXPECT_EQ(tilesim("check tilesim-failures"), 1);
  work_.write("wrong.tflite", file("unsigned_u65_apart.tflite"));
  EXPECT_EQ(tilesim("check tilesim-failures"), 0) << out_;
}

TEST_F(AgainstVela, NarrowsAMistakeDownByTheTensorsBetweenCalls) {
  ASSERT_EQ(tilesim("record mixed_u55.tflite -o case"), 0) << err_;
  edit("case/case.json", "case/case.json", "{", R"({"against": "../mixed.tflite",)");
  // The subtraction's NPU_SET_OFM_SCALE
  edit("mixed_u55.tflite", "mixed_u55.tflite", words({45 << 16 | 0x4024, 1 << 30}),
       words({46 << 16 | 0x4024, 1 << 30}));
  EXPECT_EQ(tilesim("check case"), 1);
  EXPECT_THAT(out_, AllOf(HasSubstr("any of 3 operators from SUB 'rest' on"),
                          HasSubstr("a shift one too large, in SUB 'rest'")));
}

TEST_F(AgainstVela, AMissingWaitFailsEveryKindOfRun) {
  // An interrupt takes the place of the NPU_OP_DMA_WAIT before a convolution.
  const std::string conv = words({0x0002});
  edit("shapes_u55.tflite", "racy.tflite", words({0x0011}) + conv, words({0x0001}) + conv);
  for (const char* command :
       {"run racy.tflite", "run racy.tflite --timing-only",
        "check racy.tflite --baseline cycles.json --update", "record racy.tflite -o case"}) {
    EXPECT_EQ(tilesim(command), 3) << command;
    EXPECT_THAT(out_ + err_, HasSubstr("add NPU_OP_DMA_WAIT 0"));
  }
  tilesim("run racy.tflite --no-sanitize");
  EXPECT_THAT(err_, ::testing::Not(HasSubstr("finding")));
  EXPECT_EQ(tilesim("disasm racy.tflite -o racy.txt") + tilesim("disasm racy.tflite -o racy.txt"),
            0);
  EXPECT_THAT(file("racy.txt"), HasSubstr("NPU_OP_IRQ"));
}

TEST_F(AgainstVela, AFileWithNothingOnTheNpuPassesForNoneThatHas) {
  std::filesystem::copy(source_path("examples/shapes/model.tflite"), work_.path("shapes.tflite"));
  edit("shapes.tflite", "cpu.tflite", "MLIR Converted.", "Vela Optimised.");
  EXPECT_EQ(tilesim("check cpu.tflite --against shapes.tflite"), 2);
  EXPECT_THAT(out_, HasSubstr("Vela has left all of it to the CPU"));
  EXPECT_EQ(tilesim("run cpu.tflite"), 0);
  EXPECT_THAT(err_, HasSubstr("Vela has left all of it to the CPU"));

  const std::string check = "check m.tflite -c ethos-u55-64 --baseline cycles.json";
  work_.write("m.tflite", file("shapes_u55.tflite"));
  ASSERT_EQ(tilesim(check + " --update"), 0) << out_;
  work_.write("m.tflite", file("shapes.tflite"));
  EXPECT_EQ(tilesim(check), 4);
  EXPECT_THAT(out_, HasSubstr("none of it runs on an NPU"));
}

TEST_F(AgainstVela, TwoStreamsAreComparedByTheKindsOfTheirRows) {
  ASSERT_EQ(tilesim("run mixed_u55.tflite --json a.json"), 0);
  ASSERT_EQ(tilesim("run shapes_u55.tflite --json b.json"), 0);
  EXPECT_EQ(tilesim("diff a.json b.json"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("all of them"), ::testing::Not(HasSubstr("0x"))));
}

TEST_F(AgainstVela, NeedsAnswersOrABaselineWhichAlsoWatchesTheCpu) {
  EXPECT_EQ(tilesim("check mixed_u55.tflite"), 2);
  EXPECT_THAT(out_, HasSubstr("--against SOURCE_MODEL"));
  EXPECT_EQ(tilesim("check mixed_u55.tflite --against mixed_u55.tflite"), 2);

  ASSERT_EQ(tilesim("record mixed_u55.tflite -o case"), 0) << err_;
  ASSERT_EQ(tilesim("check case --baseline cycles.json --update"), 0) << out_;
  EXPECT_EQ(tilesim("check case --baseline cycles.json"), 0) << out_;
  EXPECT_EQ(tilesim("check case --baseline cycles.json --set memory.latency=500"), 4) << out_;
  edit("cycles.json", "fewer.json", R"({"op": "FLOOR"}, )", "");
  EXPECT_EQ(tilesim("check case --baseline fewer.json"), 4) << out_;
  EXPECT_THAT(out_, HasSubstr("operators to the CPU"));
  EXPECT_EQ(tilesim("diff fewer.json cycles.json"), 0);
  EXPECT_THAT(out_, HasSubstr("on the CPU: "));
}

}  // namespace
}  // namespace tilesim::test
