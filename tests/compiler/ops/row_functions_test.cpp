// Softmax, its logarithm and L2 normalisation.

#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;

Given random_codes(const TensorType& type) {
  const Ints codes = Random(5).codes(int8, type.shape.product());
  return {type, {codes.begin(), codes.end()}};
}

Reals log_softmax(const Reals& x, const Dims& shape, size_t axis, double factor) {
  const int64_t stride = shape.part(axis + 1, shape.size()).product();
  const auto row = [&](int64_t i) { return i - i / stride % shape[axis] * stride; };
  Reals sums(x.size());
  for (int64_t i = 0; i < std::ssize(x); ++i) sums[row(i)] += std::exp(x[i] * factor);
  Reals logarithms;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    logarithms.push_back(x[i] * factor - std::log(sums[row(i)]));
  }
  return logarithms;
}

/// The exponents are exact. Each term of a sum is rounded once, and four more steps follow.
TEST(RowFunctions, InOnnxWorkAlongAnyAxisOfAnyLength) {
  for (const auto& [shape, axis] :
       {std::pair<Dims, int64_t>{{3, 5, 7}, 0}, {{3, 5, 7}, -2}, {{2, 4000}, 1}, {{4, 1}, 1}}) {
    const size_t along = (axis + shape.size()) % shape.size();
    const double error = static_cast<double>(shape[along] + 4) * kRounding;
    const std::vector<float> scales(shape[0], 0.0625F);
    for (const TensorType& type : {TensorType{float32, shape},
                                   quantized(int8, shape, 0.0625F, 7),
                                   quantized(int16, shape, 0.0625F, -9),
                                   {int8, shape, {scales, Ints(shape[0]), 0}}}) {
      Given x = random_codes(type);
      const Reals exact = log_softmax(x.stored, shape, along, 0.0625);
      if (type.element == float32) std::ranges::for_each(x.stored, [](double& v) { v /= 16; });

      const SoftmaxAttributes attributes{axis};
      const Reals shares = in_onnx("SOFTMAX", {x}, {float32, shape}, attributes);
      const Reals codes = in_onnx("SOFTMAX", {x}, quantized(uint8, shape, 0.004F), attributes);
      const Reals logarithms = in_onnx("LOG_SOFTMAX", {x}, {float32, shape}, AxisAttributes{axis});
      for (size_t i = 0; i < exact.size(); ++i) {
        const double share = std::exp(exact[i]);
        ASSERT_NEAR(shares[i], share, share * error);
        ASSERT_NEAR(codes[i], share / 0.004F, 0.5 + 250 * share * error);
        ASSERT_NEAR(logarithms[i], exact[i], error - 2 * exact[i] * kRounding);
      }
    }
  }
}

TEST(RowFunctions, SoftmaxTakesLargeAndMaskedValues) {
  const Given x{{float32, {2, 3}}, {1e30, 1e30, -kInfinity, -5000, -9000, -9000}};
  EXPECT_EQ(in_tflite("SOFTMAX", {x}, x.type), (Reals{0.5, 0.5, 0, 1, 0, 0}));
  const Given y = row_of(float32, {0, -1000});
  EXPECT_NEAR(in_tflite("SOFTMAX", {y}, y.type, SoftmaxAttributes{.beta = 0.001F})[0],
              1 / (1 + std::exp(-1)), 4 * kRounding);
  EXPECT_EQ(in_tflite("LOG_SOFTMAX", {y}, y.type), (Reals{0, -1000}));
}

TEST(RowFunctions, L2NormalizationDividesByTheLength) {
  const Given x{{float32, {2, 4}}, {3, -3, 3, 3, 0, 0, 0, 0}};
  EXPECT_EQ(in_tflite("L2_NORMALIZATION", {x}, x.type), (Reals{0.5, -0.5, 0.5, 0.5, 0, 0, 0, 0}));
}

/// The expected codes were recorded from TFLite 2.19.1.
TEST(RowFunctions, GiveTflitesCodes) {
  const Dims shape{2, 5};
  EXPECT_EQ(
      in_tflite("SOFTMAX",
                {{quantized(int16, shape, 0.0003F), {-32768, -900, 4000, 3999, 77, 5, 5, 5, 5, 5}}},
                quantized(int16, shape, 0x1p-15F), SoftmaxAttributes{.beta = 1.5}),
      (Reals{1, 1584, 14365, 14359, 2459, 6554, 6554, 6554, 6554, 6554}));
  EXPECT_EQ(in_tflite("SOFTMAX", {{quantized(int8, {5}, 0.05F), {-128, -9, 40, 39, 7}}},
                      quantized(int16, {5}, 0x1p-16F, -32768), SoftmaxAttributes{.beta = 1.5}),
            (Reals{-32768, -31953, -599, -2924, -30061}));
  EXPECT_EQ(in_tflite("LOG_SOFTMAX",
                      {{quantized(int8, shape, 0.11F), {-128, -9, 40, 39, 7, 5, 5, 5, 5, 5}}},
                      quantized(int8, shape, 0.0625F, 127)),
            (Reals{-128, 30, 117, 115, 58, 101, 101, 101, 101, 101}));
  EXPECT_EQ(
      in_tflite("L2_NORMALIZATION",
                {{quantized(int8, {3, 4}, 0.1F, 3), {-128, -9, 40, 127, 3, 3, 3, 3, 3, 2, 3, 3}}},
                quantized(int8, {3, 4}, 0x1p-7F)),
      (Reals{-91, -8, 26, 86, 0, 0, 0, 0, 0, -128, 0, 0}));
  EXPECT_EQ(
      in_tflite("L2_NORMALIZATION", {{quantized(uint8, {4}, 0.1F, 131), {132, 133, 124, 148}}},
                quantized(uint8, {4}, 0x1p-7F, 128)),
      (Reals{135, 142, 79, 246}));
}

TEST(RowFunctions, ReadTransposedInputsAndEmptyOnes) {
  struct Case {
    const char* op;
    TensorType result;
  };
  for (const auto& [op, result] : {Case{"SOFTMAX", quantized(int16, {9, 700}, 0x1p-15F)},
                                   {"LOG_SOFTMAX", quantized(int8, {9, 700}, 0.0625F, 127)},
                                   {"L2_NORMALIZATION", quantized(int8, {9, 700}, 0x1p-7F)}}) {
    const auto type = [&, element = result.element](const Dims& shape) {
      return quantized(element, shape, 0.05F);
    };
    const Given x = random_codes(type({700, 9}));
    Model model = model_of(Format::tflite, "TRANSPOSE", {x, {{int32, {2}}, {1, 0}, true}},
                           type(result.shape));
    const Reals expected = in_tflite(op, {{type(result.shape), results_of(model)}}, result);
    model.node(op, {model.graph.outputs[0]}, result);
    EXPECT_EQ(results_of(model), expected) << op;

    const TensorType none{result.element, {3, 0}, result.quantization};
    EXPECT_EQ(in_tflite(op, {{type(none.shape), {}}}, none), Reals());
  }
}

TEST(RowFunctions, RefuseAnAxisThatIsNotThere) {
  const Given x{{float32, {1, 1}}, {0}};
  EXPECT_THAT(error_of([&] { in_onnx("SOFTMAX", {x}, x.type, SoftmaxAttributes{.axis = 2}); }),
              HasSubstr("an axis is 2; accepted for [1, 1]: -2 to 1"));
}

}  // namespace
}  // namespace tilesim::test::one_node
