#include "tests/support/elements.h"

namespace tilesim::test {
namespace {

using enum DataType;

TEST(Views, CostNothingUntilTheResultIsStored) {
  Model model;
  const TensorId x = model.input({int16, {3, 1, 40}});
  TensorId y = model.node("SQUEEZE", {x}, {int16, {3, 40}});
  y = model.node("REVERSE_V2", {y, model.int32s({2}, {0, -1})}, {int16, {3, 40}});
  y = model.node("TRANSPOSE", {y, model.int32s({2}, {1, 0})}, {int16, {40, 3}});
  y = model.node("EXPAND_DIMS", {y, model.int32s({}, {-2})}, {int16, {40, 1, 3}});
  y = model.node("TILE", {y, model.int32s({3}, {1, 5, 1})}, {int16, {40, 5, 3}});
  y = model.node("BROADCAST_TO", {y, model.int32s({4}, {2, 40, 5, 3})}, {int16, {2, 40, 5, 3}});
  model.node("SLICE", {y, model.int32s({4}, {0, 7, 1, 0}), model.int32s({4}, {2, -1, 4, 3})},
             {int16, {2, 33, 4, 3}});
  model.expect_everywhere(tabulate({2, 33, 4, 3}, [&](const Dims& at) {
    return element(model, x, {2 - at[3], 0, 32 - at[1]});
  }));
  const std::vector<OperatorReport> rows = model.run().report.operators;
  for (const OperatorReport& row : std::span(rows).first(6)) {
    EXPECT_EQ(row.stats.bytes_read + row.stats.bytes_written, 0) << row.declared.name;
  }
}

TEST(Views, ABroadcastElementCountsEachTimeInASum) {
  Model model;
  const TensorId x = given_input(model, {int32, {2, 1}}, {3, -5});
  const TensorId y =
      model.node("BROADCAST_TO", {x, model.int32s({2}, {2, 900})}, {int32, {2, 900}});
  model.node("SUM", {y, model.int32s({1}, {1})}, {int32, {2}});
  model.expect_everywhere({2700, -4500});
}

TEST(StridedSlice, IndexesAsNumPyDoes) {  // x[-2, None, ..., 8::-3]
  Model model;
  const TensorId x = model.input({int8, {3, 4, 10}});
  model.node("STRIDED_SLICE",
             {x, model.int32s({4}, {-2, 0, 0, 8}), model.int32s({4}, {0, 0, 0, 5}),
              model.int32s({4}, {1, 1, 1, -3})},
             {int8, {1, 4, 3}}, SliceMasks{.end = 8, .ellipsis = 4, .new_axis = 2, .shrink = 1});
  model.expect_everywhere(tabulate(
      {4, 3}, [&](const Dims& at) { return element(model, x, {1, at[0], 8 - 3 * at[1]}); }));
}

/// Gives the last node a second result, which becomes the model's output.
void add_second_result(Model& model, const TensorType& type) {
  model.graph.outputs = {model.graph.add({"second", "second", type})};
  model.graph.nodes.back().outputs.push_back(model.graph.outputs[0]);
}

TEST(Split, GivesEachResultItsPart) {
  const TensorType whole{int8, {2, 4}};
  const Ints values = {1, 2, 3, 4, 5, 6, 7, 8};
  Model equal;
  equal.node("SPLIT", {equal.int32s({}, {-1}), given_input(equal, whole, values)}, {int8, {2, 2}});
  add_second_result(equal, {int8, {2, 2}});
  equal.expect_everywhere({3, 4, 7, 8});

  Model rows;
  rows.node("UNPACK", {given_input(rows, whole, values)}, {int8, {4}});
  add_second_result(rows, {int8, {4}});
  rows.expect_everywhere({5, 6, 7, 8});

  const auto sized = [&](const Ints& sizes) {
    Model model;
    model.node("SPLIT_V",
               {given_input(model, whole, values), model.int32s({2}, sizes), model.int32s({}, {1})},
               {int8, {2, 1}});
    add_second_result(model, {int8, {2, 3}});
    return model;
  };
  sized({-1, 3}).expect_everywhere({2, 3, 4, 6, 7, 8});
  EXPECT_THAT(refusal(sized({2, 3})), HasSubstr("the sizes are [2, 3]; accepted: a sum of 4"));
  EXPECT_THAT(refusal(sized({-1, -1})), HasSubstr("one -1 at most"));
}

TEST(Tile, RepeatsEveryAxis) {
  const Dims shape = {2, 2, 3, 2, 2, 5};
  const Dims tiled = {4, 6, 3, 4, 4, 15};
  Model model;
  const TensorId x = model.input({int8, shape});
  model.node("TILE", {x, model.int32s({6}, {2, 3, 1, 2, 2, 3})}, {int8, tiled});
  model.expect_everywhere(tabulate(tiled, [&](Dims at) {
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] %= shape[axis];
    return element(model, x, at);
  }));
}

TEST(Concatenation, JoinsAndPacksAlongAnyAxis) {
  Model model;
  const TensorId a = model.input({int32, {30, 3}});
  const TensorId b = model.input({int32, {30, 17}});
  const TensorId c = model.constant({int32, {30, 20}}, Ints(600, -7));
  const TensorId joined = model.node("CONCATENATION", {a, model.input({int32, {30, 0}}), b},
                                     {int32, {30, 20}}, AxisAttributes{.axis = -1});
  model.node("PACK", {joined, c}, {int32, {30, 2, 20}}, AxisAttributes{.axis = 1});
  model.expect_everywhere(tabulate({30, 2, 20}, [&](const Dims& at) {
    if (at[1] == 1) return int64_t{-7};
    return at[2] < 3 ? element(model, a, {at[0], at[2]}) : element(model, b, {at[0], at[2] - 3});
  }));
}

TEST(Concatenation, RescalesAsEachFormatDoes) {
  const auto joining = [](Format format, DataType type) {
    Model model = model_in(format);
    const TensorId a = given_input(model, quantized(type, {3}, 0.5F, 10), {11, 9, 15});
    const TensorId b = given_input(model, quantized(type, {2}, 4, 50), {0, 127});
    model.node("CONCATENATION", {a, b}, quantized(type, {5}, 1, 100));
    return model;
  };
  joining(Format::tflite, uint8).expect_everywhere({101, 99, 103, 0, 255});
  joining(Format::onnx, uint8).expect_everywhere({100, 100, 102, 0, 255});
  EXPECT_THAT(refusal(joining(Format::tflite, int8)),
              HasSubstr("the input 0 has scale 0.5 and zero point 10; accepted: the output's"));
}

TEST(Concatenation, MixesEncodingsInOnnx) {
  Model model = model_in(Format::onnx);
  const TensorId reals = model.input({float32, {1, 2}}, float_array({1, 2}, {3, -8}));
  const TensorId codes = given_input(model, {int8, {1, 2}, {{2, 4}, {1, 0}, 1}}, {5, 3});
  model.node("CONCATENATION", {reals, codes}, {int8, {2, 2}, {{0.5F, 4}, {0, 10}, 0}});
  model.expect_everywhere({6, -16, 12, 13});
}

/// Steps back towards the data until it is inside.
int64_t padded_source(int64_t at, int64_t size, PadMode mode) {
  if (mode == PadMode::edge || size == 1) return std::clamp<int64_t>(at, 0, size - 1);
  const int64_t repeated = mode == PadMode::symmetric ? 1 : 0;
  while (at < 0 || at >= size) {
    if (mode == PadMode::wrap) {
      at += at < 0 ? size : -size;
    } else {
      at = at < 0 ? -at - repeated : 2 * (size - 1) + repeated - at;
    }
  }
  return at;
}

TEST(Pad, CropsAndThenContinuesTheDataHoweverFar) {
  for (const PadMode mode : {PadMode::reflect, PadMode::symmetric, PadMode::edge, PadMode::wrap}) {
    Model model = model_in(Format::onnx);
    const TensorId x = model.input({int16, {1, 6, 3}});
    model.node("PAD", {x, model.int32s({3, 2}, {2, 1, -2, 9, 20, 31})}, {int16, {4, 13, 54}},
               PadAttributes{.mode = mode});
    model.expect_everywhere(tabulate({4, 13, 54}, [&](const Dims& at) {
      return element(model, x,
                     {0, 2 + padded_source(at[1], 4, mode), padded_source(at[2] - 20, 3, mode)});
    }));
  }
}

TEST(Pad, MirrorsOnlyOnceInTflite) {
  const auto mirrored = [](PadMode mode) {
    Model model;
    model.node("MIRROR_PAD",
               {given_input(model, {int8, {3}}, {1, 2, 3}), model.int32s({1, 2}, {3, 1})},
               {int8, {7}}, PadAttributes{.mode = mode});
    return model;
  };
  mirrored(PadMode::symmetric).expect_everywhere({3, 2, 1, 1, 2, 3, 3});
  EXPECT_THAT(refusal(mirrored(PadMode::reflect)), HasSubstr("accepted: 0 to 2 on axis 0"));
}

TEST(Pad, TakesItsValueAsACodeInTfliteAndARealNumberInOnnx) {
  const TensorType codes = quantized(int8, {}, 2, 1);
  for (const bool constant : {false, true}) {
    for (const Format format : {Format::tflite, Format::onnx}) {
      Model model = model_in(format);
      const TensorId x = given_input(model, quantized(int8, {2}, 0.5F, -3), {40, 50});
      const TensorId value = constant ? model.constant(codes, {4}) : given_input(model, codes, {4});
      const bool onnx = format == Format::onnx;
      model.node(onnx ? "PAD" : "PADV2", {x, model.int32s({1, 2}, {1, 2}), value},
                 quantized(int8, {5}, 0.5F, -3));
      const int64_t border = onnx ? 9 : 4;
      model.expect_everywhere({border, 40, 50, border, border});
    }
  }
}

TEST(Pad, RescalesTheDataAndFillsWithRealZero) {
  Model model = model_in(Format::onnx);
  const TensorId x = given_input(model, quantized(int8, {3}, 2, 1), {2, 3, 4});
  model.node("PAD", {x, model.int32s({1, 2}, {1, -1})}, quantized(uint8, {3}, 1, 100));
  model.expect_everywhere({100, 102, 104});
}

TEST(Blocks, MoveBetweenSpaceAndDepth) {
  Model model;
  const TensorId x = model.input({int8, {2, 6, 9, 5}});
  const TensorId deep =
      model.node("SPACE_TO_DEPTH", {x}, {int8, {2, 2, 3, 45}}, BlockAttributes{.block_size = 3});
  model.expect_everywhere(tabulate({2, 2, 3, 3, 3, 5}, [&](const Dims& at) {
    return element(model, x, {at[0], 3 * at[1] + at[3], 3 * at[2] + at[4], at[5]});
  }));
  model.node("DEPTH_TO_SPACE", {deep}, model.graph.tensors[x].type,
             BlockAttributes{.block_size = 3});
  model.expect_everywhere(model.values(x));
  model.node("DEPTH_TO_SPACE", {deep}, {int8, {2, 4, 6, 11}}, BlockAttributes{.block_size = 2});
  EXPECT_THAT(refusal(model), HasSubstr("there are 45 channels; accepted: a multiple of 4"));
}

TEST(Blocks, MoveBetweenSpaceAndBatchWithMargins) {
  Model model;
  const TensorType image = quantized(int8, {2, 9, 5, 3}, 1, 7);
  const TensorId x = model.input(image);
  const TensorId sides = model.int32s({2}, {3, 2});
  const TensorId margins = model.int32s({2, 2}, {4, 2, 0, 3});
  const TensorId batched =
      model.node("SPACE_TO_BATCH_ND", {x, sides, margins}, quantized(int8, {12, 5, 4, 3}, 1, 7));
  model.expect_everywhere(tabulate({3, 2, 2, 5, 4, 3}, [&](const Dims& at) {
    const int64_t row = 3 * at[3] + at[0] - 4;
    const int64_t column = 2 * at[4] + at[1];
    return row < 0 || row >= 9 || column >= 5 ? 7 : element(model, x, {at[2], row, column, at[5]});
  }));
  model.node("BATCH_TO_SPACE_ND", {batched, sides, margins}, image);
  model.expect_everywhere(model.values(x));
}

}  // namespace
}  // namespace tilesim::test
