// Abs and Sign, and the scales that they take, from a graph down to the machine.

#include <cmath>

#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;

void expect_abs(const Codes& input, const Ints& values, const Codes& output, const Ints& expected) {
  for (const Format format : kFormats) {
    EXPECT_EQ(unary_model(format, "ABS", input, values, output).output(), expected)
        << (format == Format::onnx ? "ONNX" : "TFLite");
  }
}

Model sign_model(const Codes& input, const Ints& values, const Codes& output = {}) {
  return unary_model(Format::onnx, "SIGN", input, values, output);
}

/// What a host makes of the output, going by the program's description of it.
std::vector<float> decoded_output(const Model& model) {
  const Quantization declared =
      model.compile().tensors_with(TensorRole::output)[0]->type.quantization;
  std::vector<float> reals;
  for (const int64_t code : model.output()) {
    reals.push_back(declared.scale() * static_cast<float>(code - declared.zero_point()));
  }
  return reals;
}

TEST(QuantizedAbs, CentresTheCodeBeforeTakingItsMagnitude) {
  expect_abs({0.25F, 5}, {1}, {0.5F}, {2});
}

TEST(QuantizedAbs, ScalesByTheRatioOfItsOwnTwoScales) { expect_abs({0.25F, 5}, {21}, {1}, {4}); }

TEST(QuantizedAbs, AddsTheOutputsZeroPointAfterScaling) {
  expect_abs({0.25F, 5}, {1}, {0.5F, 10}, {12});
  expect_abs({0.25F, 5}, {1}, {0.5F, -128}, {-126});
}

TEST(QuantizedAbs, TheLowestCodeSaturatesUnlessTheOutputIsWider) {
  expect_abs({}, {-128, -127}, {}, {127, 127});
  expect_abs({.element = int16}, {-32768}, {.element = int16}, {32767});
  EXPECT_EQ(unary_model(Format::onnx, "ABS", {}, {-128, -127}, {.element = int16}).output(),
            (Ints{128, 127}));
}

TEST(QuantizedAbs, WidensBeforeRemovingTheZeroPoint) { expect_abs({0.25F, 127}, {-128}, {}, {64}); }

TEST(QuantizedAbs, ClampsOnceAndLast) {
  expect_abs({2}, {63, 64, -64}, {}, {126, 127, 127});
  expect_abs({2}, {100}, {1, -128}, {72});
}

void expect_abs_of_every_code(const Codes& input, const Codes& output) {
  SCOPED_TRACE(fmt::format("{} {} {}", input.scale, input.zero, output.zero));
  const TensorType result = output.of({});
  Ints codes;
  Ints rounded_once;
  Ints rounded_twice;
  for (int64_t code = bounds_of(input.element).min; code <= bounds_of(input.element).max; ++code) {
    const int64_t distance = std::abs(code - input.zero);
    codes.push_back(code);
    rounded_once.push_back(to_code(std::llrint(double{input.scale} * distance), result));
    rounded_twice.push_back(to_code(tflite_rescale(distance, input.scale), result));
  }
  EXPECT_EQ(unary_model(Format::onnx, "ABS", input, codes, output).output(), rounded_once);
  EXPECT_EQ(unary_model(Format::tflite, "ABS", input, codes, output).output(), rounded_twice);
}

TEST(QuantizedAbs, IsRightForEveryCodeAcrossRatiosAndZeroPoints) {
  expect_abs({0.25F, 5}, {3, 5, 7}, {0.5F}, {1, 0, 1});
  for (const float ratio : {0.25F, 0.3F, 1.0F, 1.5F, 2.7F}) {
    for (const int64_t from : {0, 5, -128, 127}) {
      for (const int64_t to : {0, 10, -128}) {
        expect_abs_of_every_code({ratio, from}, {1, to});
        expect_abs_of_every_code({ratio, from + 128, uint8}, {1, to + 128, uint8});
      }
    }
  }
}

TEST(Scales, TinyHugeAndAlmostUnitRatiosCompile) {
  expect_abs({0x1p-40F, 127}, {-128}, {}, {0});
  expect_abs({0x1p20F}, {0, 1}, {}, {0, 127});
  // No two floats have the ratio 1 - 2^-33, but these two have that product.
  for (const Format format : kFormats) {
    Model model = model_in(format);
    const TensorId a = given(model, Codes{14329 * 0x1p-14F}.of({1}), {100});
    const TensorId b = given(model, Codes{599479 * 0x1p-19F}.of({1}), {1});
    model.node("MUL", {a, b}, Codes{}.of({1}));
    EXPECT_EQ(model.output(), Ints{100});
  }
}

TEST(Scales, OneThatIsNotFiniteAndPositiveIsRefusedByItsTensor) {
  for (const float scale : {0.0F, -0.5F, NAN, INFINITY}) {
    for (const Format format : kFormats) {
      const std::vector<std::pair<Model, std::string>> culprits = {
          {unary_model(format, "ABS", {scale}, {2, 6}, {}), "t0"},
          {unary_model(format, "ABS", {}, {2, 6}, {scale}), "t1"},
          {sign_model({scale}, {2, 6}), "t0"},
          {reduction_model(format, "REDUCE_MAX", {scale}, {2, 6}, {}), "t0"},
          {reduction_model(format, "REDUCE_MIN", {}, {2, 6}, {scale}), "t2"}};
      for (const auto& culprit : culprits) {
        EXPECT_THAT(error_of([&] { return culprit.first.compile(); }),
                    HasSubstr(fmt::format("tensor '{}': a scale is {}", culprit.second, scale)));
      }
    }
  }
}

TEST(QuantizedSign, ComparesWithTheZeroPoint) {
  const Model model = sign_model({1, 5}, {4, 5, 6});
  model.expect_everywhere({-1, 0, 1});
  EXPECT_EQ(decoded_output(model), (std::vector<float>{-1, 0, 1}));
}

TEST(QuantizedSign, DoesNotDependOnTheScale) {
  for (const float scale : {0.001F, 0.25F, 1000.0F}) {
    EXPECT_EQ(sign_model({scale, 5}, {4, 5, 6}).output(), (Ints{-1, 0, 1})) << scale;
  }
}

TEST(QuantizedSign, IsNeverStoredUnderAnotherScaleThanItsOwn) {
  Model model = sign_model({0.125F, 5}, {6});
  EXPECT_EQ(model.compile().tensors_with(TensorRole::output)[0]->type, Codes{}.of({1}));
  EXPECT_EQ(decoded_output(model), std::vector<float>{1});
  model.node("QUANTIZE", {model.graph.outputs[0]}, Codes{0.125F}.of({1}));
  EXPECT_EQ(decoded_output(model), std::vector<float>{1});
  EXPECT_THAT(error_of([] { return sign_model({0.125F, 5}, {6}, {0.125F}).compile(); }),
              HasSubstr("scales [0.125]"));
}

TEST(QuantizedSign, ComparesWidelyAndGivesASignedResult) {
  EXPECT_EQ(sign_model({1, 127}, {-128}).output(), Ints{-1});
  EXPECT_EQ(sign_model({1, -128}, {127}).output(), Ints{1});
  EXPECT_EQ(decoded_output(sign_model({1, 128, uint8}, {127})), std::vector<float>{-1});

  Model per_axis = model_in(Format::onnx);
  per_axis.node("SIGN", {given(per_axis, {int8, {2}, {{1, 2}, {127, -128}}}, {-128, 127})},
                Codes{}.of({2}));
  EXPECT_EQ(per_axis.output(), (Ints{-1, 1}));
}

TEST(FloatOperators, AbsClearsTheSignAndSignOfEitherZeroIsPlusZero) {
  const auto result = [](Format format, const std::string& op, DataType type) {
    Model model = model_in(format);
    const Array values = float_array(type, {4}, {-0.0F, -INFINITY, NAN, 2});
    model.node(op, {model.input({type, {4}}, values)}, {type, {4}});
    return float_text(model.run().outputs[0]);
  };
  for (const DataType type : {float16, float32}) {
    for (const Format format : kFormats) {
      EXPECT_EQ(result(format, "ABS", type), "[0, inf, nan, 2]");
      EXPECT_EQ(result(format, "SIGN", type), "[0, -1, nan, 1]");
    }
  }
}

}  // namespace
}  // namespace tilesim::test
