#include <cmath>

#include "tests/support/elements.h"

namespace tilesim::test {
namespace {

using enum DataType;

std::string fault_of(const Model& model) {
  return error_of<Fault>([&] { return model.run(); });
}

TEST(Gather, TakesRowsLargerThanTheScratchpad) {
  for (const DataType index_type : {int16, int32, int64}) {
    Model model;
    const TensorId table = model.constant({int16, {5, 3000}});
    const TensorId picks = given_input(model, {index_type, {2, 2}}, {4, 0, 4, 2});
    model.node("GATHER", {table, picks}, {int16, {2, 2, 3000}});
    model.expect_everywhere(tabulate({2, 2, 3000}, [&](const Dims& at) {
      return element(model, table, {element(model, picks, at.part(0, 2)), at[2]});
    }));
  }
}

TEST(Gather, ReadsOnlyTheEntriesThatItNeeds) {
  Model model;
  model.node("GATHER",
             {model.constant({int8, {1000, 64}}), given_input(model, {int32, {2}}, {9, 1})},
             {int8, {2, 64}});
  EXPECT_EQ(model.run().report.total().bytes_read, 2 * 4 + 2 * 64);
}

TEST(Gather, HasIndicesForEachBatchAndTakesATableThatWasComputed) {
  Model model;
  const TensorId x = model.input({int8, {2, 3, 2, 4}});
  const TensorId table =
      model.node("CONCATENATION", {x, x}, {int8, {2, 3, 4, 4}}, AxisAttributes{.axis = 2});
  const TensorId picks = given_input(model, {int32, {2, 3}}, {3, 0, 1, 2, 2, 1});
  model.node("GATHER", {table, picks}, {int8, {2, 3, 3, 4}},
             GatherAttributes{.axis = -2, .batch_axes = 1});
  model.expect_everywhere(tabulate({2, 3, 3, 4}, [&](const Dims& at) {
    return element(model, x, {at[0], at[1], element(model, picks, {at[0], at[2]}) % 2, at[3]});
  }));
}

Model gathering(Format format, const Ints& indices, bool constant, float output_scale = 2) {
  Model model = model_in(format);
  const TensorId table = given_input(model, quantized(int8, {4}, 2), {10, 20, 30, 40});
  const TensorType type{int64, {std::ssize(indices)}};
  model.node("GATHER",
             {table, constant ? model.constant(type, indices) : given_input(model, type, indices)},
             quantized(int8, type.shape, output_scale),
             GatherAttributes{.negative_indices = format == Format::onnx});
  return model;
}

TEST(Gather, CountsFromTheEndAndRescalesInOnnx) {
  for (const bool constant : {false, true}) {
    gathering(Format::onnx, {-1, 1, -4, 1}, constant, 1).expect_everywhere({80, 40, 20, 40});
    gathering(Format::onnx, {-1, 1}, constant).expect_everywhere({40, 20});
  }
}

TEST(Gather, AnIndexOutOfRangeIsRefusedOrFaults) {
  EXPECT_THAT(refusal(gathering(Format::tflite, {-1}, true)),
              HasSubstr("an index is -1; accepted: 0 to 3"));
  EXPECT_THAT(refusal(gathering(Format::onnx, {4}, true)), HasSubstr("accepted: -4 to 3"));
  for (const Format format : {Format::tflite, Format::onnx}) {
    for (const int64_t index : Ints{4, -5, int64_t{1} << 32}) {
      EXPECT_THAT(fault_of(gathering(format, {0, index}, false)), HasSubstr("covers 0 to 3"));
    }
  }
}

TEST(GatherNd, TakesListsOfCoordinatesAndChecksEach) {
  const auto picking = [](const Ints& coordinates, bool constant) {
    Model model;
    const TensorId table =
        given_input(model, {int8, {2, 3, 2}}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    const TensorType type{int32, {std::ssize(coordinates) / 2, 2}};
    const TensorId lists =
        constant ? model.constant(type, coordinates) : given_input(model, type, coordinates);
    model.node("GATHER_ND", {table, lists}, {int8, type.shape});
    return model;
  };
  for (const bool constant : {false, true}) {
    picking({1, 2, 0, 1, 1, 0}, constant).expect_everywhere({10, 11, 2, 3, 6, 7});
    picking({1, 1}, constant).expect_everywhere({8, 9});
  }
  EXPECT_THAT(refusal(picking({0, 3}, true)), HasSubstr("an index is 3; accepted: 0 to 2"));
  EXPECT_THAT(fault_of(picking({0, 3}, false)),
              HasSubstr("an index is 3; the table covers 0 to 2"));
  EXPECT_THAT(fault_of(picking({1, -1}, false)), HasSubstr("an index is -1"));
}

void expect_positions(const TensorType& type, size_t axis, bool largest, bool last) {
  Model model = model_in(last ? Format::onnx : Format::tflite);
  const TensorId x = model.input(type);
  Dims shape = type.shape;
  shape[axis] = 1;
  model.node(largest ? "ARG_MAX" : "ARG_MIN", {x, model.int32s({}, {static_cast<int64_t>(axis)})},
             {last ? int64 : int32, shape},
             ArgExtremeAttributes{.keep_dims = true, .last_index = last});
  model.expect_everywhere(tabulate(shape, [&](Dims at) {
    Dims best = at;
    for (; at[axis] < type.shape[axis]; ++at[axis]) {
      const int64_t value = element(model, x, at);
      const int64_t held = element(model, x, best);
      if (value == held ? last : (value > held) == largest) best = at;
    }
    return best[axis];
  }));
}

TEST(ArgExtreme, FindsTheFirstOrTheLastOnAnyAxis) {
  for (const bool last : {false, true}) {
    expect_positions(quantized(int8, {2, 5000}), 1, true, last);
    expect_positions(quantized(uint8, {256, 7}), 0, false, last);
    expect_positions({boolean, {3, 257, 2}}, 1, true, last);
    expect_positions({int16, {4, 1}}, 1, true, last);
  }
  expect_positions({int32, {33000}}, 0, false, true);
}

TEST(ArgExtreme, TreatsNanAsEachFormatDoes) {
  const auto positions = [](Format format, const std::string& op) {
    Model model = model_in(format);
    const Array rows =
        float_array({4, 3}, {1, NAN, 2, NAN, 1, 2, -0.0F, 0, -1, -INFINITY, NAN, NAN});
    model.node(op, {model.input({float32, rows.shape}, rows), model.int32s({}, {-1})},
               {int64, {4}});
    return model.output();
  };
  EXPECT_EQ(positions(Format::onnx, "ARG_MAX"), (Ints{1, 0, 0, 1}));
  EXPECT_EQ(positions(Format::onnx, "ARG_MIN"), (Ints{1, 0, 2, 1}));
  EXPECT_EQ(positions(Format::tflite, "ARG_MAX"), (Ints{2, 0, 0, 0}));
  EXPECT_EQ(positions(Format::tflite, "ARG_MIN"), (Ints{0, 0, 2, 0}));
}

TEST(ArgExtreme, ComparesRealNumbersWhereScalesDiffer) {
  Model model = model_in(Format::onnx);
  const TensorId x = given_input(model, {int8, {3}, {{1, 8, 1}, {0, 0, 90}}}, {50, 7, 100});
  model.node("ARG_MAX", {x, model.int32s({}, {0})}, {int64, {}});
  model.expect_everywhere({1});
}

}  // namespace
}  // namespace tilesim::test
