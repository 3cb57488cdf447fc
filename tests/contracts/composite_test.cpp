// The chain from a graph to executed words, and the operators that are programs of primitives.

#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;
using Primitives = std::set<std::string_view>;

const Changes kNoDepthwiseUnit = {"matrix.depthwise=false"};

/// The model is one primitive with a parameter block, which survives text and file and then runs.
void expect_whole_chain(const Model& model, const std::string& mnemonic, const Ints& expected) {
  SCOPED_TRACE(model.graph.nodes[0].shown_op());
  for (const bool near : {true, false}) {
    const Program program = model.compile(near ? Changes() : Changes{"params.near_reach=0"});
    EXPECT_EQ(primitives_of(program), Primitives{mnemonic});
    const std::string text = disassemble(program);
    EXPECT_THAT(text, HasSubstr(mnemonic + ' '));
    const Program stored = load_program(save_program(assemble(text, {"model.s"})));
    EXPECT_EQ(stored.code, program.code);
    const RunResult result = run_program(stored, inputs_of(model));
    EXPECT_EQ(near ? result.report.near_loads : result.report.far_loads, 1);
    EXPECT_EQ(values_of(result.outputs[0]), expected);
  }
}

Model binary_model(Format format, const std::string& op, int64_t a, const Codes& a_type, int64_t b,
                   const Codes& b_type, const Codes& output) {
  Model model = model_in(format);
  model.node(op, {given(model, a_type.of({1}), {a}), given(model, b_type.of({1}), {b})},
             output.of({1}));
  return model;
}

TEST(Chain, EachOperatorGoesFromTheGraphThroughTextAndFileToItsResult) {
  for (const Format format : kFormats) {
    const auto reduction = [&](const std::string& op) {
      return reduction_model(format, op, {}, {7, 3, 9}, {});
    };
    expect_whole_chain(reduction("REDUCE_MIN"), "vreduce", {3});
    expect_whole_chain(reduction("REDUCE_MAX"), "vreduce", {9});
    expect_whole_chain(reduction("SUM"), "vreduce", {19});
    expect_whole_chain(reduction("MEAN"), "vmean", {6});
    expect_whole_chain(unary_model(format, "ABS", {1, 7}, {7, 3, 9}, {}), "vabs", {0, 4, 2});
  }
  expect_whole_chain(unary_model(Format::onnx, "SIGN", {1, 7}, {7, 3, 9}, {}), "vsign", {0, -1, 1});
}

TEST(Chain, AProductCentresBothFactors) {
  for (const Format format : kFormats) {
    expect_whole_chain(binary_model(format, "MUL", 7, {0.5F, 1}, 6, {0.25F, -2}, {0.5F, 3}), "vmul",
                       {15});
  }
}

TEST(Chain, ASumReadsEachEdgeInItsOwnEncoding) {
  for (const Format format : kFormats) {
    expect_whole_chain(binary_model(format, "ADD", 10, {0.5F, 2}, 10, {0.25F, -2}, {0.5F}), "vadd",
                       {14});
    // The same two codes, each as its producer wrote it.
    Model model = model_in(format);
    const TensorId a =
        model.node("ABS", {given(model, Codes{}.of({1}), {-4})}, Codes{0.5F, 2}.of({1}));
    const TensorId b =
        add_reduction(model, "SUM", given(model, Codes{}.of({2}), {1, 2}), {0}, {0.25F, -2});
    model.node("ADD", {a, b}, Codes{0.5F}.of({1}));
    EXPECT_EQ(model.output(), Ints{14});
  }
}

Model prelu_model(Format format) {
  Model model = model_in(format);
  const TensorId x = given(model, Codes{1, 3}.of({2, 2}), {6 + 3, -4 + 3, -8 + 3, 2 + 3});
  model.node("PRELU", {x, model.constant(Codes{0.25F, -1}.of({2}), {0, 1})}, Codes{}.of({2, 2}));
  return model;
}

Model normalization_model(const TensorType& type, const Array& values) {
  Model model = model_in(Format::onnx);
  const TensorId x = model.input(type, values);
  const TensorId scale = model.input({float32, {4}}, float_array(float32, {4}, {1, 1, 1, 1}));
  model.node("LAYER_NORMALIZATION", {x, scale}, {float32, type.shape},
             NormalizationAttributes{.axis = -1});
  return model;
}

Model float_normalization_model() {
  return normalization_model({float32, {2, 4}},
                             float_array(float32, {2, 4}, {1, 1, 5, 5, 2, -6, 2, -6}));
}

/// The channels are [1, 2, 3] and [4, 5, 6], with the taps [1, -2] and [2, 1].
Model depthwise_model() {
  Model model = model_in(Format::tflite);
  const TensorId x = given(model, Codes{}.of({1, 1, 3, 2}), {1, 4, 2, 5, 3, 6});
  const TensorId taps = model.constant(Codes{}.of({1, 1, 2, 2}), {1, 2, -2, 1});
  model.node("DEPTHWISE_CONV_2D", {x, taps}, Codes{}.of({1, 1, 2, 2}));
  return model;
}

/// Channels 15 to 17 of two pixels, which hold their channel's index, and that plus 100.
Model slice_model(Format format, bool padded) {
  Ints indices;
  for (int64_t i = 0; i < 40; ++i) indices.push_back(i % 20 + i / 20 * 100);
  Model model = model_in(format);
  const TensorId x = given(model, Codes{}.of({2, 20}), indices);
  model.node("STRIDED_SLICE",
             {padded ? on_chip(model, x) : x, model.int32s({2}, {0, 15}),
              model.int32s({2}, {2, 18}), model.int32s({2}, {1, 1})},
             Codes{}.of({2, 3}));
  return model;
}

TEST(Composites, AreMadeOfTheirPrimitivesAndOfNothingElse) {
  const auto expect = [](const Model& model, const Primitives& primitives,
                         const std::string& values) {
    EXPECT_EQ(primitives_of(model.compile(kNoDepthwiseUnit)), primitives);
    const Array output = model.run(kNoDepthwiseUnit).outputs[0];
    EXPECT_EQ(is_float(output.element) ? float_text(output) : bracketed(values_of(output)), values);
  };
  for (const Format format : kFormats) {
    expect(prelu_model(format), {"vcompare", "vconvert", "vmul", "vselect"}, "[6, -2, -2, 2]");
    expect(slice_model(format, false), {}, "[15, 16, 17, 115, 116, 117]");
  }
  expect(float_normalization_model(), {"vadd", "vdiv", "vmul", "vreduce", "vsqrt", "vsub"},
         "[-1, -1, 1, 1, 1, -1, 1, -1]");
  expect(depthwise_model(), {"vconvert", "vfill", "vmac"}, "[-3, 13, -4, 16]");
  EXPECT_EQ(primitives_of(depthwise_model().compile()), Primitives{"mdepthwise"});
}

TEST(Composites, PreluTakesBothBranchesWithASlopeForEachColumn) {
  for (const Format format : kFormats) {
    prelu_model(format).expect_everywhere({6, -2, -2, 2});
    Model model = model_in(format);
    const TensorId x = model.input({float32, {2, 2}}, float_array(float32, {2, 2}, {6, -4, -8, 2}));
    const TensorId slopes = model.input({float32, {2}}, float_array(float32, {2}, {0.25F, 0.5F}));
    model.node("PRELU", {x, slopes}, {float32, {2, 2}});
    EXPECT_EQ(float_text(model.run().outputs[0]), "[6, -2, -2, 2]");
  }
}

TEST(Composites, EveryStageOfANormalizationIsRight) {
  const Model of_codes = normalization_model(Codes{0.5F, 3}.of({2, 4}),
                                             array_of(int8, {2, 4}, {5, 5, 13, 13, 7, -9, 7, -9}));
  for (const Model& model : {float_normalization_model(), of_codes}) {
    const Program program = model.compile();
    std::set<std::string> stages;
    for (const DumpedTensor& tensor : run_program(program, inputs_of(model), {.dump = true}).dump) {
      stages.insert(tensor.declared->id + ' ' + float_text(tensor.values));
    }
    EXPECT_EQ(stages,
              (std::set<std::string>{"2.mean [3, -2]", "2.variance [4, 16]", "2.rsqrt [0.5, 0.25]",
                                     "2 [-1, -1, 1, 1, 1, -1, 1, -1]"}));
  }
}

TEST(Composites, ChannelsStayApartAndASliceCrossesALine) {
  depthwise_model().expect_everywhere({-3, 13, -4, 16}, kNoDepthwiseUnit);
  for (const Format format : kFormats) {
    for (const bool padded : {false, true}) {
      slice_model(format, padded).expect_everywhere({15, 16, 17, 115, 116, 117});
    }
  }
}

}  // namespace
}  // namespace tilesim::test
