// How wide each family's bounds are, and that the first value beyond one is caught. That they are
// wide enough is checked for every model that a test runs.

#include "compiler/ops/op_def.h"
#include "sim/runtime/random_inputs.h"
#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;
using enum Format;

Given noise(const TensorType& type, uint64_t seed = 1) {
  const std::vector<Real> stored = stored_values(random_array(type, seed));
  return {type, {stored.begin(), stored.end()}};
}

Given list(const Reals& values, const Dims& shape = {}) {
  return {{int32, shape.empty() ? Dims{std::ssize(values)} : shape}, values, /*constant=*/true};
}

/// In codes, or for floats in roundings of the result or of `least`, whichever is larger.
Real width_of(const Expected& expected, DataType type, Real least) {
  if (!is_float(type)) return std::floor(expected.high) - std::ceil(expected.low) + 1;
  if (expected.bound() == 0) return 0;
  return expected.bound() / std::max(std::fabs(expected.ideal), least) / kRounding;
}

/// The nearest value of the type on one side of what is admitted.
double just_beyond(const Expected& expected, DataType type, bool above) {
  if (!is_float(type)) return above ? std::floor(expected.high) + 1 : std::ceil(expected.low) - 1;
  auto value = static_cast<float>(above ? expected.high : expected.low);
  if (expected.admits(value)) value = std::nextafter(value, above ? HUGE_VALF : -HUGE_VALF);
  return value;
}

void expect_caught(const ReferenceComparison& comparison, size_t element, bool above) {
  const CheckedTensor& result = comparison.checked.at(0);
  TensorValues values = comparison.values;
  Array& array = values.at(result.id);
  const double wrong = just_beyond(result.expected[element], array.element, above);
  const std::span bytes = std::span(array.data).subspan(element * size_of(array.element));
  if (is_float(array.element)) {
    if (!std::isfinite(wrong)) return;
    encode_floats(array.element, std::array{static_cast<float>(wrong)}, bytes);
  } else {
    if (!bounds_of(array.element).contains(std::llround(wrong))) return;
    encode_integers(array.element, Ints{std::llround(wrong)}, bytes);
  }
  const Verdict verdict = check_nodes(comparison.graph, values, machine().numerics).at(0).verdict;
  EXPECT_EQ(verdict.failures, 1);
  EXPECT_EQ(verdict.worst, element);
}

void expect_width(Real most, const Model& model, Real least = 1e-20) {
  SCOPED_TRACE(model.graph.nodes[0].shown_op());
  const ReferenceComparison comparison = model.comparison();
  EXPECT_EQ(comparison.failure(), "");
  const CheckedTensor& result = comparison.checked.at(0);
  Real widest = 0;
  for (const Expected& one : result.expected) {
    widest = std::max(widest, width_of(one, model.type(result.id).element, least));
  }
  EXPECT_LE(widest, most);
  for (const bool above : {false, true})
    expect_caught(comparison, result.expected.size() * 5 / 9, above);
}

TEST(Bounds, EveryOperatorOfTheCompilerHasAReference) {
  for (const OpDef& definition : operator_table()) {
    EXPECT_TRUE(has_reference(definition.kind)) << name_of(definition.kind);
  }
  EXPECT_FALSE(has_reference(OpKind::none));
}

TEST(Bounds, MovesAndChoicesAdmitOneValue) {
  const Given x = noise(quantized(int8, {2, 4, 4, 4}, 0.1F, 3));
  const auto like = [](const Dims& shape) { return quantized(int8, shape, 0.1F, 3); };
  for (const Format format : {tflite, onnx}) {
    expect_width(1, model_of(format, "TRANSPOSE", {x, list({3, 0, 2, 1})}, like({4, 2, 4, 4})));
    expect_width(1, model_of(format, "CONCATENATION", {x, x}, like({2, 8, 4, 4}),
                             AxisAttributes{.axis = 1}));
    expect_width(1, model_of(format, "GATHER", {x, list({3, 0, 1})}, like({2, 4, 3, 4}),
                             GatherAttributes{.axis = 2}));
    expect_width(1, model_of(format, "PAD", {x, list({0, 0, 1, 2, 0, 1, 0, 0}, {4, 2})},
                             like({2, 7, 5, 4})));
    expect_width(1, model_of(format, "RESIZE_NEAREST_NEIGHBOR", {x, list({7, 3})},
                             like({2, 7, 3, 4}), resizing(format)));
    expect_width(1, model_of(format, "MAX_POOL_2D", {x}, like({2, 3, 3, 4}),
                             PoolAttributes{.window = {2, 2}}));
    expect_width(1, model_of(format, "ARG_MAX", {x, list({1})}, {int32, {2, 4, 4}}));
    expect_width(1, model_of(format, "CAST", {noise({int32, {50}})}, {int8, {50}}));
    expect_width(1, model_of(format, "DIV", {noise({int32, {50}}), list({-7})}, {int32, {50}}));
  }
}

TEST(Bounds, OneRescaleAdmitsTwoCodesAtMost) {
  const Given x = noise(quantized(int8, {2, 4, 4, 4}, 0.1F, 3));
  const Given w = noise(quantized(int8, {4, 2, 2, 4}, 0.002F), 2);
  const Given matrix = noise(quantized(int8, {4, 4}, 0.004F), 3);
  const auto result = [](const Dims& shape) { return quantized(int8, shape, 0.13F, -5); };
  const TensorType same = result(x.type.shape);
  for (const Format format : {tflite, onnx}) {
    expect_width(2, model_of(format, "CONV_2D", {x, w}, result({2, 3, 3, 4})));
    expect_width(2, model_of(format, "TRANSPOSE_CONV", {x, w}, result({2, 8, 8, 4}),
                             ConvAttributes{.sliding = {.step = {2, 2}}}));
    expect_width(2, model_of(format, "BATCH_MATMUL", {x, matrix}, same));
    expect_width(2, model_of(format, "AVERAGE_POOL_2D", {x}, result({2, 3, 2, 4}),
                             PoolAttributes{.window = {2, 3}}));
    expect_width(2, model_of(format, "RESIZE_BILINEAR", {x, list({7, 5})}, result({2, 7, 5, 4}),
                             resizing(format)));
    expect_width(2, model_of(format, "LEAKY_RELU", {x}, same, AlphaAttributes{.alpha = -0.3F}));
  }
  expect_width(2, model_of(tflite, "FULLY_CONNECTED", {x, matrix}, result({32, 4})));
  expect_width(2, model_of(tflite, "SQUARED_DIFFERENCE", {x, matrix}, same));
  expect_width(
      2, model_of(tflite, "DIV", {x, {quantized(int8, {4}, 0.03F), {-128, -9, 33, 127}}}, same));
}

TEST(Bounds, FunctionsOfBytesAdmitTwoCodesAtMost) {
  for (const float scale : {0.003F, 0.0625F, 0.21F}) {
    const Given x = every_code(int8, scale, -20);
    for (const char* op : {"ELU", "EXP", "GELU", "HARD_SWISH", "LOG", "LOGISTIC", "TANH"}) {
      for (const Format format : {tflite, onnx}) {
        expect_width(2, model_of(format, op, {x}, quantized(int8, {256}, scale * 0.7F, 9)));
      }
    }
    expect_width(2, model_of(tflite, "RSQRT", {x}, quantized(int8, {256}, 0.02F, -128)));
  }
}

TEST(Bounds, TflitesRowsOfCodesAdmitFewCodes) {
  for (const float scale : {0.004F, 0.1F, 0.9F}) {
    const Dims shape = {40, 13};
    const Given x = noise(quantized(int8, shape, scale, 7));
    expect_width(2, model_of(tflite, "SOFTMAX", {x}, quantized(int8, shape, 0x1p-8F, -128)));
    expect_width(2, model_of(tflite, "LOG_SOFTMAX", {x}, quantized(int8, shape, 0x1p-4F, 127)));
    expect_width(2, model_of(tflite, "L2_NORMALIZATION", {x}, quantized(int8, shape, 0x1p-7F)));
    expect_width(5, model_of(tflite, "SOFTMAX", {noise(quantized(int16, shape, scale / 256))},
                             quantized(int16, shape, 0x1p-15F)));
  }
}

TEST(Bounds, TflitesInterpolatedFunctionsAdmitFewCodes) {
  for (const float scale : {0x1p-12F, 1.7e-4F}) {
    const Given x = every_code(int16, scale, 0);
    const TensorType fraction = quantized(int16, x.type.shape, 0x1p-15F);
    expect_width(4, model_of(tflite, "LOGISTIC", {x}, fraction));
    expect_width(7, model_of(tflite, "TANH", {x}, fraction));
    expect_width(5, model_of(tflite, "EXP", {x}, quantized(int16, x.type.shape, 0.1F)));
    const Given positive = every_code(int16, scale, 0, /*from=*/512);
    for (const char* op : {"LOG", "RSQRT"}) {
      expect_width(5,
                   model_of(tflite, op, {positive}, quantized(int16, positive.type.shape, 2e-4F)));
    }
  }
}

TEST(Bounds, FloatFunctionsAdmitTheirCountOfRoundings) {
  Given x = noise({float32, {2000}});
  for (double& value : x.stored) value *= 4;
  const std::vector<std::pair<std::string, Real>> counts = {
      {"EXP", 1}, {"LOGISTIC", 3}, {"HARD_SWISH", 3},        {"ELU", 4.5},
      {"ERF", 5}, {"TANH", 9},     {"GELU", 16 + 4 * 4 / 2}, {"ROUND", 0}};
  for (const auto& [op, count] : counts) {
    const NodeOptions options = op == "ELU" ? AlphaAttributes{0.7F} : NodeOptions();
    expect_width(count * 1.001L, model_of(onnx, op, {x}, x.type, options));
  }
  // Of n products below 1, partial sum k is below k, so all the roundings come to n (n + 3) / 2.
  const Given matrix = noise({float32, {8, 8}});
  expect_width(44, model_of(onnx, "BATCH_MATMUL", {matrix, matrix}, matrix.type), 1);
  // Exponents up to 2 and their exponentials make 3 roundings, above and below; then 8 and 1 more.
  expect_width(15, model_of(onnx, "SOFTMAX", {matrix}, matrix.type, SoftmaxAttributes{.axis = 1}));
}

TEST(Bounds, HoldForTheLogarithmOfBytesUpToZeroUnderAnyRounding) {
  for (const char* rounding : {"numerics.rounding=trunc", "numerics.rounding=floor"}) {
    for (const float scale : {0.011F, 0.023F, 0.037F, 0.041F, 0.053F, 0.067F}) {
      const Model model =
          model_of(tflite, "LOG", {every_code(int8, 0.1F, 0)}, quantized(int8, {256}, scale, 5));
      EXPECT_EQ(model.output({rounding}).at(0), -128);
      EXPECT_EQ(model.comparison({rounding}).failure(), "");
    }
  }
}

TEST(Bounds, TheIdealIsTheRealResultWhereTfliteApproximates) {
  const auto ideals = [](const Model& model) {
    const ReferenceComparison comparison = model.comparison();
    Reals all;
    for (const Expected& one : comparison.checked.at(0).expected) all.push_back(one.ideal);
    return all;
  };
  const auto near = [](const Reals& all) {
    return ::testing::Pointwise(::testing::DoubleNear(1e-4), all);
  };
  const Given logits{quantized(int8, {2}, std::log(3.0F) / 10), {0, 10}};
  EXPECT_THAT(ideals(model_of(tflite, "SOFTMAX", {logits}, quantized(int8, {2}, 0x1p-8F, -128))),
              near({-64, 64}));
  const Given edge{quantized(int16, {1, 1, 2, 1}), {0, 30000}};
  EXPECT_THAT(ideals(model_of(tflite, "RESIZE_BILINEAR", {edge, list({1, 3})},
                              quantized(int16, {1, 1, 3, 1}), resizing(tflite))),
              near({0, 20000, 30000}));  // its kernel has 683 / 1024 for 2 / 3, and gives 20010
}

}  // namespace
}  // namespace tilesim::test::one_node
