// Sums, extremes and means, from a graph down to the machine.

#include <cmath>
#include <numeric>

#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;

const std::string kSum = "SUM";
const std::string kMax = "REDUCE_MAX";
const std::string kMin = "REDUCE_MIN";
const std::string kMean = "MEAN";
constexpr Codes kWide{.element = int32};

int64_t reduced(const std::string& op, const Codes& input, const Ints& values, const Codes& output,
                const Changes& changes = {}) {
  return reduction_model(Format::onnx, op, input, values, output).output(changes).at(0);
}

void expect_reduced(const std::string& op, const Codes& input, const Ints& values,
                    const Codes& output, int64_t expected) {
  SCOPED_TRACE(op);
  for (const Format format : kFormats) {
    reduction_model(format, op, input, values, output).expect_everywhere({expected});
  }
}

/// Of 0 to 23 as [2, 3, 4].
void expect_of_counting(const std::string& op, const Ints& axes, const Dims& shape,
                        const Ints& expected) {
  SCOPED_TRACE(op + bracketed(axes));
  Ints counting(24);
  std::iota(counting.begin(), counting.end(), 0);
  for (const Format format : kFormats) {
    Model model = model_in(format);
    add_reduction(model, op, given(model, Codes{}.of({2, 3, 4}), counting), axes, {});
    EXPECT_EQ(model.run().outputs[0].shape, shape);
    model.expect_everywhere(expected);
  }
}

TEST(Reductions, ShareOneGeometryAndKeepTheAxis) {
  expect_of_counting(kSum, {-1}, {2, 3, 1}, {6, 22, 38, 54, 70, 86});
  expect_of_counting(kMax, {-1}, {2, 3, 1}, {3, 7, 11, 15, 19, 23});
  expect_of_counting(kMin, {-1}, {2, 3, 1}, {0, 4, 8, 12, 16, 20});
}

TEST(Reductions, EveryKindWorksAlongOtherAxes) {
  expect_of_counting(kSum, {1}, {2, 1, 4}, {12, 15, 18, 21, 48, 51, 54, 57});
  expect_of_counting(kMax, {1}, {2, 1, 4}, {8, 9, 10, 11, 20, 21, 22, 23});
  expect_of_counting(kMin, {1}, {2, 1, 4}, {0, 1, 2, 3, 12, 13, 14, 15});
  expect_of_counting(kMean, {1}, {2, 1, 4}, {4, 5, 6, 7, 16, 17, 18, 19});
  expect_of_counting(kSum, {0, 2}, {1, 3, 1}, {60, 92, 124});
}

TEST(Reductions, ASumRemovesTheZeroPointFromEveryTerm) {
  expect_reduced(kSum, {1, 5}, {6, 7, 8}, {}, 6);
}

TEST(Reductions, AnExtremeRemovesTheZeroPointOnce) {
  expect_reduced(kMax, {1, 5}, {6, 7, 8}, {}, 3);
  expect_reduced(kMin, {1, 5}, {6, 7, 8}, {}, 1);
}

TEST(Reductions, ConvertToTheOutputsEncodingAfterwards) {
  expect_reduced(kSum, {0.5F, 5}, {6, 7, 8}, {0.25F, -10}, 2);
  expect_reduced(kMax, {0.5F, 5}, {6, 7, 8}, {0.25F, -10}, -4);
  expect_reduced(kMin, {0.5F, 5}, {6, 7, 8}, {0.25F, -10}, -8);
}

/// Of each row, with the scales 0.1 and 0.5 along `axis`; as codes of scale 1, and as floats.
void expect_of_channels(const std::string& op, const Dims& shape, int64_t axis, const Ints& codes,
                        const Ints& expected) {
  SCOPED_TRACE(op);
  Model model = model_in(Format::onnx);
  const TensorId x = given(model, {int8, shape, {{0.1F, 0.5F}, {0, 0}, axis}}, codes);
  TensorType& result = model.graph.tensors[add_reduction(model, op, x, {1}, {})].type;
  model.expect_everywhere(expected);
  result = {float32, result.shape};
  EXPECT_EQ(float_text(model.run().outputs[0]), bracketed(expected));
}

TEST(Reductions, BringChannelsOfDifferentScalesToACommonOne) {
  expect_of_channels(kMax, {1, 2}, 1, {20, 12}, {6});
  expect_of_channels(kMin, {1, 2}, 1, {20, 12}, {2});
  expect_of_channels(kSum, {1, 2}, 1, {20, 12}, {8});
  expect_of_channels(kMean, {1, 2}, 1, {20, 12}, {4});
}

TEST(Reductions, UseEachKeptChannelsOwnScale) {
  expect_of_channels(kMax, {2, 2}, 0, {20, 10, 12, 4}, {2, 6});
  expect_of_channels(kSum, {2, 2}, 0, {20, 10, 12, 4}, {3, 8});
}

TEST(Reductions, ASumIsWiderThanItsTerms) { expect_reduced(kSum, {}, Ints(100, 100), {100}, 100); }

TEST(Reductions, ASumThatNeedsMoreThan32BitsGets64) {
  const auto expect = [](const Codes& input, const Ints& values, int64_t bits, int64_t steps) {
    const Model model = reduction_model(Format::onnx, kSum, input, values, {0x1p17F, 0, int16});
    Ints widths;
    for (const Instruction& instruction : instructions_of(model.compile())) {
      if (instruction.opcode == Opcode::vreduce) widths.push_back(instruction.acc_bits);
    }
    EXPECT_THAT(widths, AllOf(::testing::Contains(bits), ::testing::Each(bits)));
    EXPECT_EQ(model.output(), Ints{steps});
  };
  expect({1, 0, int16}, Ints(65535, 32767), 32, 16383);
  expect({1, 0, int16}, Ints(70000, 32767), 64, 17499);
  expect({1, 32767, int16}, Ints(32769, -32768), 64, -16384);  // only once it is centred
}

TEST(Reductions, ASumOverflowsOnNeitherSideOrElseFaults) {
  EXPECT_EQ(reduced(kSum, {}, Ints(259, 127), kWide), 32893);
  EXPECT_EQ(reduced(kSum, {}, Ints(257, -128), kWide), -32896);
  const Changes narrow = {"numerics.accumulator_bits=16", "numerics.overflow=fault"};
  EXPECT_EQ(reduced(kSum, {}, Ints(258, 127), kWide, narrow), 32766);
  EXPECT_EQ(reduced(kSum, {}, Ints(256, -128), kWide, narrow), -32768);
  for (const Ints& values : {Ints(259, 127), Ints(257, -128)}) {
    EXPECT_THAT(error_of<Fault>([&] { reduced(kSum, {}, values, kWide, narrow); }),
                HasSubstr("overflow"));
  }
}

TEST(Reductions, CentringAndScalingHaveTheBitsThatTheyNeed) {
  expect_reduced(kSum, {1, 127}, Ints(256, -128), {1024}, -64);
}

TEST(Reductions, AnExtremeStartsFromTheEndOfTheType) {
  const Codes bytes{.element = uint8};
  expect_reduced(kMax, {}, {-7, -3, -9}, {}, -3);
  expect_reduced(kMin, {}, {7, 3, 9}, {}, 3);
  expect_reduced(kMax, {}, Ints(3, -128), {}, -128);
  expect_reduced(kMin, bytes, Ints(3, 255), bytes, 255);
}

TEST(Reductions, ReadTheSameBytesBySignedness) {
  const Codes bytes{.element = uint8};
  expect_reduced(kMax, {}, {-0x80, 0x7F}, {}, 127);
  expect_reduced(kMin, {}, {-0x80, 0x7F}, {}, -128);
  expect_reduced(kSum, {}, {-0x80, 0x7F}, {}, -1);
  expect_reduced(kMax, bytes, {0x80, 0x7F}, bytes, 128);
  expect_reduced(kMin, bytes, {0x80, 0x7F}, bytes, 127);
  expect_reduced(kSum, bytes, {0x80, 0x7F}, bytes, 255);
}

double combined(const std::string& op, const Ints& terms) {
  if (op == kMax) return static_cast<double>(std::ranges::max(terms));
  if (op == kMin) return static_cast<double>(std::ranges::min(terms));
  const auto sum = static_cast<double>(std::reduce(terms.begin(), terms.end()));
  return op == kSum ? sum : sum / static_cast<double>(terms.size());
}

/// Five lists of `count` codes: the lowest, the highest, low ones, high ones and any.
void expect_as_real_arithmetic(const Codes& input, int64_t count) {
  Random random(count);
  const auto [low, high] = bounds_of(input.element);
  const int64_t middle = (low + high + 1) / 2;
  const std::array<Bounds, 5> ranges = {
      {{low, low}, {high, high}, {low, middle - 1}, {middle + 1, high}, {low, high}}};
  std::array<Ints, 2> layouts = {Ints(5 * count), Ints(5 * count)};
  std::array<Ints, 5> centred;
  for (int64_t i = 0; i < 5 * count; ++i) {
    const int64_t code = random.between(ranges.at(i % 5).min, ranges.at(i % 5).max);
    layouts[0][i] = layouts[1][i % 5 * count + i / 5] = code;
    centred.at(i % 5).push_back(code - input.zero);
  }
  for (const std::string& op : {kSum, kMax, kMin, kMean}) {
    Ints expected;
    for (const Ints& terms : centred)
      expected.push_back(std::llrint(combined(op, terms) * input.scale) + 3);
    for (const int64_t axis : {0, 1}) {
      Model model = model_in(Format::onnx);
      const Dims shape = axis == 0 ? Dims{count, 5} : Dims{5, count};
      add_reduction(model, op, given(model, input.of(shape), layouts.at(axis)), {axis},
                    {1, 3, int32});
      EXPECT_EQ(model.output({"scratchpad.size=2KiB"}), expected)
          << fmt::format("{} of {} {} along {}, scale {}, zero point {}", op, count,
                         name_of(input.element), axis, input.scale, input.zero);
    }
  }
}

TEST(Reductions, MatchRealArithmeticAcrossKindsAxesTypesAndLengths) {
  for (const std::string& op : {kSum, kMax, kMin, kMean}) expect_reduced(op, {1, 5}, {8}, {}, 3);
  for (const DataType type : {int8, uint8, int16}) {
    // Around the lanes, around what 16 bits can add up, and around what the scratchpad holds.
    for (const int64_t count : {1, 15, 17, 31, 32, 33, 127, 129, 256, 257, 259, 1023, 1025, 2049}) {
      expect_as_real_arithmetic({1, 0, type}, count);
      expect_as_real_arithmetic({0.25F, 101, type}, count);
    }
  }
}

std::string of_floats(const std::string& op, DataType type, const std::vector<float>& values,
                      const Changes& changes = {}) {
  Model model = model_in(Format::onnx);
  const Dims shape = {std::ssize(values)};
  const TensorId x = model.input({type, shape}, float_array(type, shape, values));
  model.node(op, {x, model.int32s({1}, {0})}, {type, {}});
  return float_text(model.run(changes).outputs[0]);
}

TEST(Reductions, OfNothingGiveTheIdentityAndAMeanIsRefused) {
  expect_reduced(kSum, {1, 5}, {}, {1, 7}, 7);
  expect_reduced(kMax, {1, 5}, {}, {1, 7}, -128);
  expect_reduced(kMin, {1, 5}, {}, {1, 7}, 127);
  EXPECT_EQ(
      of_floats(kSum, float32, {}) + of_floats(kMax, float32, {}) + of_floats(kMin, float32, {}),
      "[0][-inf][inf]");
  EXPECT_THAT(error_of([] { reduced(kMean, {}, {}, {}); }), HasSubstr("averages no elements"));
}

TEST(FloatOperators, AnExtremeIsNanWhereverANanLies) {
  for (const size_t length : {3, 1000}) {  // the longer one takes several tiles
    for (const size_t position : {size_t{0}, length / 2, length - 1}) {
      std::vector<float> values(length);
      std::iota(values.begin(), values.end(), 1.0F);
      values[position] = NAN;
      for (const std::string lanes : {"1", "8", "32"}) {
        const Changes changes = {"vector.lanes=" + lanes, "scratchpad.size=2KiB"};
        EXPECT_EQ(of_floats(kMax, float32, values, changes), "[nan]");
        EXPECT_EQ(of_floats(kMin, float16, values, changes), "[nan]");
      }
    }
  }
}

TEST(FloatOperators, ExtremesOrderTheZerosAndKeepInfinities) {
  for (const DataType type : {float16, float32}) {
    for (const float first : {0.0F, -0.0F}) {
      EXPECT_EQ(of_floats(kMax, type, {first, -first}), "[0]");
      EXPECT_EQ(of_floats(kMin, type, {first, -first}), "[-0]");
    }
    EXPECT_EQ(of_floats(kMax, type, {-INFINITY, -INFINITY}), "[-inf]");
    EXPECT_EQ(of_floats(kMin, type, {INFINITY, INFINITY}), "[inf]");
  }
}

}  // namespace
}  // namespace tilesim::test
