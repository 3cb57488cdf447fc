// What padding and strides may change in a compiled program, and what they may not.

#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

/// A model and its right output.
struct Case {
  Model model;
  Ints expected;
};

/// An Abs from (0.25, 5) to (0.5, 0). If it is `padded`, the rows of its input do not touch in
/// memory, so each gets its own lines on chip.
Case abs_case(Format format, const Dims& shape, const Ints& codes, bool padded) {
  Case test{model_in(format)};
  Model& model = test.model;
  const TensorId x = given(model, Codes{0.25F, 5}.of(shape), codes);
  model.node("ABS", {x}, Codes{0.5F}.of(shape));
  Dims longer = shape;
  ++longer.back();
  if (padded) model.graph.tensors[x].strides = dense_strides(longer, DataType::int8);
  for (const int64_t code : codes) test.expected.push_back(std::abs(code - 5) / 2);
  return test;
}

/// Odd codes, so that nothing is rounded, with a period that no line or row has.
Ints by_position(int64_t count) {
  Ints codes;
  for (int64_t i = 0; i < count; ++i) codes.push_back(3 - 2 * (i % 61));
  return codes;
}

TEST(CompiledLayout, TheCompactPathSavesCyclesAndChangesNoValue) {
  for (const int64_t channels : {16, 17}) {
    for (const bool padded : {false, true}) {
      SCOPED_TRACE(fmt::format("{} channels, padded: {}", channels, padded));
      auto [model, expected] =
          abs_case(Format::onnx, {4, 6, channels}, by_position(24 * channels), padded);
      const RunResult compact = model.run();
      model.options.compact = false;
      const RunResult general = model.run();
      EXPECT_EQ(values_of(compact.outputs[0]), expected);
      EXPECT_EQ(values_of(general.outputs[0]), expected);
      if (padded && channels == 17) continue;  // no two rows touch
      EXPECT_LT(compact.report.cycles().count, general.report.cycles().count);
    }
  }
}

void expect_abs_at(const Dims& shape) {
  for (const Ints& codes : {Ints(shape.product(), 1), by_position(shape.product())}) {
    for (const Format format : kFormats) {
      const auto [model, expected] = abs_case(format, shape, codes, true);
      EXPECT_EQ(model.output(), expected) << bracketed(shape);
      EXPECT_EQ(model.output({"scratchpad.size=1400"}), expected) << bracketed(shape);
    }
  }
}

TEST(CompiledLayout, NoTailIsLostAroundTheAlignment) {
  for (const int64_t width : {1, 15, 16, 17, 31, 32, 33}) {
    for (const int64_t channels : {1, 15, 16, 17, 31, 32, 33}) expect_abs_at({2, width, channels});
  }
}

TEST(CompiledLayout, PaddingReachesNoReductionAndNeighboursSurvive) {
  const std::vector<Ints> expected = {{-3, -3}, {-9, -9}, {-19, -19}, {-6, -6}, {1, 2, 3}};
  for (const Format format : kFormats) {
    Model model = model_in(format);
    const TensorId x = given(model, Codes{}.of({2, 3}), {-7, -3, -9, -9, -7, -3});
    const TensorId neighbour = on_chip(model, given(model, Codes{}.of({3}), {1, 2, 3}));
    std::vector<TensorId> results;
    for (const std::string op : {"REDUCE_MAX", "REDUCE_MIN", "SUM", "MEAN"}) {
      results.push_back(add_reduction(model, op, x, {1}, {}));
    }
    results.push_back(neighbour);
    for (TensorId& id : results) id = on_chip(model, id);
    model.graph.outputs = results;
    // Unless tensors are kept, each reduction loads `x` into a padded slot.
    for (const auto& [fill, keeps] :
         {std::pair<uint8_t, bool>{0x00, false}, {0x7F, false}, {0x80, false}, {0x7F, true}}) {
      const std::vector<Array> outputs =
          model.run({fmt::format("schedule.keep_tensors={}", keeps)}, {{.scratchpad_fill = fill}})
              .outputs;
      for (size_t i = 0; i < outputs.size(); ++i) EXPECT_EQ(values_of(outputs[i]), expected.at(i));
    }
  }
}

/// The output if Abs takes its source's rows to be dense.
Ints with_stride_fault(const Model& model) {
  Program program = model.compile();
  std::vector<Word> code;
  for (Instruction instruction : instructions_of(program)) {
    if (instruction.opcode == Opcode::vabs) instruction.src_strides[1] = instruction.shape[2];
    encode(instruction, code);
  }
  program.code = code;
  return values_of(run_program(program, inputs_of(model)).outputs[0]);
}

TEST(CompiledLayout, AStrideFaultSparesTheNumericsAndShowsOnceThereAreRows) {
  const Case numerics = abs_case(Format::onnx, {6}, by_position(6), true);
  const Case shape = abs_case(Format::onnx, {2, 3}, by_position(6), true);
  Case graph = shape;
  graph.model.options.fuse = false;
  add_reduction(graph.model, "SUM", graph.model.graph.outputs[0], {1}, {0.25F, -10});
  graph.expected = {2 * (1 + 2 + 3) - 10, 2 * (4 + 5 + 6) - 10};

  for (const Case& stage : {numerics, shape, graph})
    EXPECT_EQ(stage.model.output(), stage.expected);
  EXPECT_EQ(with_stride_fault(numerics.model), numerics.expected);
  EXPECT_NE(with_stride_fault(shape.model), shape.expected);
  EXPECT_NE(with_stride_fault(graph.model), graph.expected);
}

TEST(CompiledLayout, AnOperatorThatNeedsAdjacentChannelsStillFillsAStridedOutput) {
  Model model = model_in(Format::tflite);
  const TensorId x = given(model, Codes{}.of({2, 2}), {1, 2, 3, 4});
  const TensorId weights = model.constant(Codes{}.of({2, 2}), {1, 1, 1, -1});
  const TensorId y = model.node("FULLY_CONNECTED", {x, weights}, Codes{}.of({2, 2}));
  model.graph.tensors[x].strides = {-1, 2};
  model.graph.tensors[y].strides = {2, -5};
  model.expect_everywhere({3, -1, 7, -1});
  EXPECT_EQ(model.compile().tensors_with(TensorRole::output)[0]->strides, (Dims{2, -5}));
}

}  // namespace
}  // namespace tilesim::test
