#include <cmath>
#include <numeric>

#include "tests/support/model.h"

namespace tilesim::test {
namespace {

using enum DataType;

size_t offset(const Dims& index, const Dims& shape) {
  return index.dot(dense_strides(shape, int8));
}

TEST(Abs, RescalesTheCentredMagnitude) {
  Model model;
  const TensorType type = quantized(int8, {5}, 0.25F, 5);
  const TensorId x = model.input(type, array_of(int8, {5}, {1, 5, 7, -128, 127}));
  model.node("ABS", {x}, quantized(int8, {5}, 0.125F, -128));
  model.expect_everywhere({-120, -128, -124, 127, 116});
}

TEST(Add, BroadcastsBothInputsAndAppliesTheActivation) {
  Model model;
  const TensorId a = model.input(quantized(uint8, {6, 1, 9, 1}, 0.02F, 100));
  const TensorId b = model.constant(quantized(uint8, {7, 1, 17}, 0.07F, 130));
  const TensorId y =
      model.node("ADD", {a, b}, quantized(uint8, {6, 7, 9, 17}, 0.05F, 20), Activation{0, 6});
  Ints expected;
  const double common = 2.0 * 0.07F;
  for_each_index({6, 7, 9, 17}, [&](const Dims& i) {
    const int64_t sum =
        tflite_rescale((model.values(a)[i[0] * 9 + i[2]] - 100) << 20, 0.02F / common) +
        tflite_rescale((model.values(b)[i[1] * 17 + i[3]] - 130) << 20, 0.07F / common);
    const int64_t steps = tflite_rescale(sum, common / (0x1p20 * 0.05F));
    expected.push_back(to_code(std::clamp<int64_t>(steps, 0, 120), model.type(y)));
  });
  model.expect_everywhere(expected);
}

/// With a count that is a power of two, TFLite's reciprocal is exact.
TEST(Mean, ReducesAnySetOfAxes) {
  const Dims shape{2, 4, 2, 8, 2, 16};
  for (const int mask : {0b000001, 0b100000, 0b010101, 0b101010, 0b001110, 0b111111}) {
    Ints axes;
    Dims kept = shape;
    for (int axis = 0; axis < 6; ++axis) {
      if ((mask >> axis & 1) == 0) continue;
      axes.push_back(axis % 2 == 0 ? axis : axis - 6);
      kept[axis] = 1;
    }
    Model model;
    const TensorId x = model.input(quantized(int8, shape, 1, 3));
    const TensorId y =
        model.node("MEAN", {x, model.int32s({std::ssize(axes)}, axes)},
                   quantized(int8, kept, 0.5F, -2), ReduceAttributes{.keep_dims = true});
    Ints sums(kept.product());
    for_each_index(shape, [&](Dims i) {
      const int64_t code = model.values(x)[offset(i, shape)];
      for (size_t axis = 0; axis < 6; ++axis) i[axis] %= kept[axis];
      sums[offset(i, kept)] += code - 3;
    });
    const double factor =
        2.0 * static_cast<double>(kept.product()) / static_cast<double>(shape.product());
    for (int64_t& sum : sums) sum = to_code(tflite_rescale(sum, factor), model.type(y));
    model.expect_everywhere(sums);
  }
}

TEST(Mean, DropsTheRemainderOfTheReciprocalAsTfliteDoes) {
  // 3 / 6 is a tie, but TFLite's 1 / 6 is 715827882 / 2^32, and -3 times that rounds to -1 twice
  // over: -0.99999999907 to -1, and -0.5 away from zero. Exactly, a tie to even gives 0.
  Model model;
  const TensorId x = model.input(quantized(int8, {2, 6}),
                                 array_of(int8, {2, 6}, {-3, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0}));
  model.node("MEAN", {x, model.int32s({1}, {1})}, quantized(int8, {2}));
  EXPECT_EQ(model.output(), (Ints{-1, 1}));  // 2 / 6 is 0.67, then 1, then 0.5, then 1
  EXPECT_EQ(model.output({"numerics.rounding=even"}), (Ints{0, 0}));
}

TEST(Pools, CountOnlyTheTapsInsideTheImage) {
  struct Case {
    Dims input;
    Dims output;
    PoolAttributes attributes;
    Pair pad;
  };
  const std::vector<Case> cases = {
      {{2, 7, 9, 19},
       {2, 4, 9, 19},
       PoolAttributes{.window = {3, 5}, .sliding = {.step = {2, 1}, .same_padding = true}},
       {1, 2}},
      {{1, 6, 6, 1},
       {1, 6, 6, 1},
       PoolAttributes{.window = {9, 9}, .sliding = {.same_padding = true}},
       {4, 4}},
      {{1, 40, 45, 3},
       {1, 2, 2, 3},
       PoolAttributes{.window = {50, 50}, .sliding = {.step = {20, 30}, .same_padding = true}},
       {15, 17}}};
  for (const Case& one : cases) {
    for (const std::string op : {"AVERAGE_POOL_2D", "MAX_POOL_2D"}) {
      Model model;
      const TensorId x = model.input(quantized(int8, one.input, 1, 40));
      model.node(op, {x}, quantized(int8, one.output, 1, 40), one.attributes);
      Ints expected;
      for_each_index(one.output, [&](const Dims& out) {
        Ints taps;
        for_each_index(Dims(one.attributes.window), [&](const Dims& tap) {
          const Dims at{out[0], out[1] * one.attributes.sliding.step[0] + tap[0] - one.pad[0],
                        out[2] * one.attributes.sliding.step[1] + tap[1] - one.pad[1], out[3]};
          if (at[1] < 0 || at[2] < 0 || at[1] >= one.input[1] || at[2] >= one.input[2]) return;
          taps.push_back(model.values(x)[offset(at, one.input)]);
        });
        const double mean =
            std::reduce(taps.begin(), taps.end(), 0.0) / static_cast<double>(taps.size());
        expected.push_back(op == "MAX_POOL_2D" ? std::ranges::max(taps) : std::llround(mean));
      });
      model.expect_everywhere(expected);
    }
  }
}

TEST(Pad, FillsWithTheZeroPointAndReshapeKeepsTheOrder) {
  Model model;
  const TensorId x = model.input(quantized(int8, {2, 30, 5}, 1, -7));
  const TensorId padded = model.node("PAD", {x, model.int32s({3, 2}, {1, 0, 0, 2, 3, 1})},
                                     quantized(int8, {3, 32, 9}, 1, -7));
  const TensorId turned =
      model.node("RESHAPE", {padded, model.int32s({2}, {-1, 8})}, quantized(int8, {108, 8}, 1, -7));
  model.node("RESHAPE", {turned}, quantized(int8, {864}, 1, -7));
  Ints expected(864, -7);
  for_each_index({2, 30, 5}, [&](const Dims& i) {
    expected[offset({i[0] + 1, i[1], i[2] + 3}, {3, 32, 9})] =
        model.values(x)[offset(i, {2, 30, 5})];
  });
  model.expect_everywhere(expected);
}

TEST(Quantize, DividesRoundsAwayAndSaturates) {
  Model model;
  Array reals{
      float32, {6}, copy_of(bytes_of(std::array{0.25F, -0.25F, 0.74F, 45.5F / 14, 1e30F, -1e30F}))};
  const TensorId x = model.input({float32, {6}}, std::move(reals));
  const TensorId codes = model.node("QUANTIZE", {x}, quantized(int8, {6}, 0.5F, 3));
  model.expect_everywhere({4, 2, 4, 10, 127, -128});
  const TensorId wider = model.node("QUANTIZE", {codes}, quantized(uint8, {6}, 0.25F, 128));
  model.expect_everywhere({130, 126, 130, 142, 255, 0});
  model.node("DEQUANTIZE", {wider}, {float32, {6}});
  EXPECT_EQ(preview(float32, model.run().outputs[0].data), "[0.5, -0.5, 0.5, 3.5, 31.75, -32]");
}

TEST(Quantize, EachChannelHasItsOwnScaleAndZeroPoint) {
  Model model;
  const Array reals{
      float32, {2, 3}, copy_of(bytes_of(std::array{1.0F, -1.3F, 99.0F, 1.0F, -5.0F, 99.0F}))};
  const TensorId codes = model.node("QUANTIZE", {model.input({float32, {2, 3}}, reals)},
                                    {int8, {2, 3}, {{0.5F, 2}, {1, -10}, 0}});
  model.expect_everywhere({3, -2, 127, -9, -13, 40});
  model.node("DEQUANTIZE", {codes}, {float32, {2, 3}});
  EXPECT_EQ(preview(float32, model.run().outputs[0].data), "[1, -1.5, 63, 2, -6, 100]");
}

TEST(Pools, WindowsTooManyForOneInstructionAreCut) {
  Model model;
  model.node("MAX_POOL_2D", {model.input(quantized(int8, {1, 256, 256, 1}))},
             quantized(int8, {1, 129, 129, 1}), PoolAttributes{.window = {128, 128}});
  const Program program = model.compile();
  for (std::span<const Word> rest = program.code; !rest.empty();) {
    const Instruction instruction = decode(rest);
    EXPECT_LE(Dims(instruction.shape).product() * Dims(instruction.window).product(),
              kMaxTileElements);
    rest = rest.subspan(encoding_of(instruction.opcode).words);
  }
}

TEST(Reshape, ToAScalarTakesAShapeWithNoData) {
  Model model;
  const TensorId shape = model.int32s({0}, {});
  model.graph.tensors[shape].data.reset();
  const TensorId x = model.input(quantized(int8, {1, 1}));
  model.node("RESHAPE", {x, shape}, quantized(int8, {}));
  EXPECT_EQ(model.output(), model.values(x));
}

TEST(Softmax, IsWithinItsRoundingOfTheRealFunction) {
  for (const Dims& shape : {Dims{7, 3, 10}, Dims{2, 3000}, Dims{5, 1}}) {
    Model model;
    const TensorId x = model.input(quantized(int8, shape, 0.5F, 11));
    model.node("SOFTMAX", {x}, quantized(int8, shape, 1.0F / 256, -128),
               SoftmaxAttributes{.beta = 0.7F});
    const Ints codes = model.output();
    // Half a step for the last rounding. Each term of a sum of at least 1 is rounded by up to
    // 2^-20, and the series and the reciprocal together are off by less than two more of those.
    const int64_t depth = shape.back();
    const double relative = static_cast<double>(depth + 2) * 0x1p-20;
    for (int64_t i = 0; i < shape.product(); ++i) {
      double sum = 0;
      for (const int64_t other : std::span(model.values(x)).subspan(i / depth * depth, depth)) {
        sum += std::exp(0.7F * 0.5 * static_cast<double>(other - model.values(x)[i]));
      }
      ASSERT_NEAR(codes[i] + 128, std::min(256 / sum, 255.0), 0.5 + 256 / sum * relative) << i;
    }
    model.expect_everywhere(codes);
  }
}

TEST(Operators, AnEmptyTensorTakesNoWork) {
  Model model;
  const TensorId x = model.input(quantized(int8, {0, 3}));
  model.node("ADD", {x, model.node("SOFTMAX", {x}, quantized(int8, {0, 3}))},
             quantized(int8, {0, 3}));
  const RunResult result = model.run();
  EXPECT_EQ(result.outputs.at(0).shape, (Dims{0, 3}));
  EXPECT_EQ(result.report.cycles().count, 1);
}

}  // namespace
}  // namespace tilesim::test
