// Functions of one input.

#include <numbers>

#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;

struct Function {
  std::string op;
  double (*exact)(double);
  /// The float32 roundings that reach a result, and how many more each unit of this exponent adds.
  double roundings;
  NodeOptions options;
  double (*exponent)(double) = [](double) { return 0.0; };
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double gelu_exponent(double x) {
  return std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x);
}

std::vector<Function> functions() {
  return {
      {"NEG", [](double x) { return -x; }, 0},
      {"FLOOR", [](double x) { return std::floor(x); }, 0},
      {"CEIL", [](double x) { return std::ceil(x); }, 0},
      {"ROUND", [](double x) { return std::nearbyint(x); }, 0},
      {"CLAMP", [](double x) { return std::clamp(x, -1.5, 2.0); }, 0, Activation{-1.5, 2}},
      {"EXP", [](double x) { return std::exp(x); }, 1},
      {"LOG", [](double x) { return std::log(x); }, 1},
      {"SQRT", [](double x) { return std::sqrt(x); }, 1},
      {"LEAKY_RELU", [](double x) { return x < 0 ? -0.3F * x : x; }, 1,
       AlphaAttributes{.alpha = -0.3F}},
      {"ELU", [](double x) { return x < 0 ? 1.5 * std::expm1(x) : x; }, 5,
       AlphaAttributes{.alpha = 1.5}},
      {"HARD_SIGMOID", [](double x) { return std::clamp(x / 4 + 0.75, 0.0, 1.0); }, 1,
       HardSigmoidAttributes{.alpha = 0.25, .beta = 0.75}},
      {"HARD_SWISH", [](double x) { return x < -3 ? 0 : x * std::min(x / 6 + 0.5, 1.0); }, 3},
      {"LOGISTIC", logistic, 3},
      {"TANH", [](double x) { return std::tanh(x); }, 7},
      {"ERF", [](double x) { return std::erf(x); }, 5},
      {"GELU",
       [](double x) { return x < -40 ? 0 : x / 2 * std::erfc(-x / std::numbers::sqrt2); },
       10,
       {},
       [](double x) { return x < 0 ? x * x / 2 : 0; }},
      {"GELU", [](double x) { return x < -40 ? 0 : x * logistic(gelu_exponent(x)); }, 4,
       GeluAttributes{.approximate = true},
       [](double x) { return x < 0 ? -5 * gelu_exponent(x) : 0; }},
  };
}

double error_bound(const Function& function, double x) {
  constexpr double kUnderflow = 1e-37;
  const double roundings = function.roundings + std::min(function.exponent(x), 1e3);
  return std::fabs(function.exact(x)) * roundings * kRounding + kUnderflow;
}

Reals whole_range() {
  Reals values = {0, kInfinity, -kInfinity, kNan, 0.5, -0.5, 1.5, 2.5, -2.5, 1, -1, -3};
  const auto add = [&](double x) {
    values.insert(values.end(), {static_cast<float>(x), static_cast<float>(-x)});
  };
  for (int i = -1260; i < 1280; i += 3) add(std::exp2(i / 10.0));
  for (int i = 1; i < 2000; ++i) add(i * 0.00777);
  return values;
}

TEST(Functions, OfFloatsAreWithinAFewRoundingsEverywhere) {
  const Given x = row_of(float32, whole_range());
  for (const Function& function : functions()) {
    const Reals y = in_onnx(function.op, {x}, x.type, function.options);
    for (size_t i = 0; i < y.size(); ++i) {
      const double at = x.stored[i];
      ASSERT_TRUE(is_close(y[i], function.exact(at), error_bound(function, at)))
          << function.op << " of " << at;
    }
  }
}

TEST(Functions, OfFloat16RoundOnce) {
  const Given x = row_of(float16, {-4, -1.25, -0.0625, 0, 0.375, 1, 2.5, 9});
  for (const Function& function : functions()) {
    const Reals y = in_onnx(function.op, {x}, x.type, function.options);
    for (size_t i = 0; i < y.size(); ++i) {
      const double exact = function.exact(x.stored[i]);
      const double bound = std::fabs(exact) * 0x1p-11 + error_bound(function, x.stored[i]);
      ASSERT_TRUE(is_close(y[i], exact, bound)) << function.op << " of " << x.stored[i];
    }
  }
}

/// The scales are powers of two, so that the arguments are exact.
TEST(Functions, InOnnxReadAndWriteAnyEncoding) {
  const Dims shape{2, 128};
  const TensorType per_axis{int8, shape, {{0x1p-5F, 0x1p-4F}, {-3, 7}, 0}};
  const std::vector<TensorType> types = {quantized(int8, shape, 0x1p-5F, 9),
                                         quantized(int16, shape, 0x1p-7F, -20),
                                         per_axis,
                                         {float32, shape}};
  const auto coding = [](const TensorType& type, size_t i) {
    const auto& [scales, zeros, axis] = type.quantization;
    if (scales.empty()) return std::array{1.0, 0.0};
    const size_t channel = i / 128 % scales.size();
    return std::array<double, 2>{scales[channel], static_cast<double>(zeros[channel])};
  };
  const Reals codes = every_code(int8, 1, 0).stored;
  for (const Function& function : functions()) {
    for (const auto& [from, to] : {std::pair{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 1}, {2, 0}}) {
      const TensorType& output = types[to];
      const Reals y = in_onnx(function.op, {{types[from], codes}}, output, function.options);
      for (size_t i = 0; i < y.size(); ++i) {
        const auto [input_scale, input_zero] = coding(types[from], i);
        const auto [scale, zero] = coding(output, i);
        const double x = (codes[i] - input_zero) * input_scale;
        double exact = function.exact(x) / scale + zero;
        double bound = error_bound(function, x) / scale;
        if (!is_float(output.element)) {
          const Bounds limits = bounds_of(output.element);
          exact = std::fmin(std::fmax(exact, limits.min), limits.max);
          bound = std::isfinite(bound) ? bound + 0.5 : 0;
        }
        ASSERT_TRUE(is_close(y[i], exact, bound)) << function.op << from << to << " of " << x;
      }
    }
  }
}

TEST(Functions, TablesRoundTiesAsTheFormatOrTheSettingSays) {
  const Given x{quantized(int8, {4}), {1, 3, 5, 7}};
  const TensorType y = quantized(int8, {4}, 2, 1);
  EXPECT_EQ(in_onnx("ELU", {x}, y), (Reals{1, 3, 3, 5}));
  EXPECT_EQ(in_tflite("ELU", {x}, y), (Reals{2, 3, 4, 5}));
  EXPECT_EQ(results_of(model_of(Format::onnx, "ELU", {x}, y), {"numerics.rounding=floor"}),
            (Reals{1, 2, 3, 4}));
}

/// Each figure is the sum of position * code over TFLite 2.19.1's results for every input code,
/// with positions from 1. RSQRT starts at 0, since TFLite refuses negative data. The int16 scales
/// are ones at which fusing a multiply-add moves no entry of a table.
TEST(Functions, GiveTflitesCodeForEveryInput) {
  struct Case {
    std::string op;
    Given input;
    float scale;
    int64_t zero;
    int64_t recorded;
    NodeOptions options;
  };
  const std::vector<Case> cases = {
      {"LOGISTIC", every_code(int16, 0.0004F, 0), 0x1p-15F, 0, 52439434062218},
      {"LOGISTIC", every_code(int16, 0x1p-12F, 0), 0x1p-15F, 0, 51875541833301},
      {"TANH", every_code(int16, 0.0002F, 0), 0x1p-15F, 0, 34509333760515},
      {"TANH", every_code(int16, 0x1p-11F, 0), 0x1p-15F, 0, 35069339950491},
      {"EXP", every_code(int16, 0x1p-13F, 0), 0.001F, 0, 22963985858472},
      {"LOG", every_code(int16, 0x1p-8F, 0), 0.0002F, 0, 14751727250894},
      {"RSQRT", every_code(int16, 0x1p-8F, 0, 0), 0.0003F, 0, 210964338985},
      {"LEAKY_RELU", every_code(int16, 0.001F, 0), 0.0013F, 0, 21200220127232,
       AlphaAttributes{.alpha = 0.3F}},
      {"LEAKY_RELU", every_code(int8, 0.05F, 10), 0.04F, -70, -595451,
       AlphaAttributes{.alpha = 0.3F}},
      {"RELU", every_code(int16, 0.001F, 0), 0.0043F, 0, 6818739151039, Activation{0}},
      {"RELU6", every_code(uint8, 0.05F, 100), 0.11F, 3, 1162465, Activation{0, 6}},
      {"RELU_N1_TO_1", every_code(int8, 0.01F, 3), 0.03F, -5, 241552, Activation{-1, 1}},
      {"RELU_0_TO_1", every_code(int8, 0.01F, 3), 0.03F, -5, 370054, Activation{0, 1}},
      {"HARD_SWISH", every_code(int8, 0.07F, -9), 0.037F, -118, -244499},
      {"HARD_SWISH", every_code(uint8, 0.004F, 140), 0.002F, 100, 4477049},
      {"RSQRT", every_code(int8, 0.03F, -128), 0.011F, -128, -2766928},
      {"LOGISTIC", every_code(uint8, 0.06F, 120), 0x1p-8F, 0, 6424538},
      {"TANH", every_code(int8, 0.02F, 4), 0x1p-7F, 0, 1696986},
      {"EXP", every_code(int8, 0.02F, 30), 0.03F, -128, -1788631},
      {"LOG", every_code(int8, 0.05F, -100), 0.02F, 20, 3464094},
      {"ELU", every_code(int8, 0.03F, 5), 0.02F, -70, -151909, AlphaAttributes{.alpha = 1}},
      {"GELU", every_code(int8, 0.03F, 5), 0.005F, -90, 1333819},
      {"GELU", every_code(int8, 0.03F, 5), 0.005F, -90, 1334105,
       GeluAttributes{.approximate = true}},
  };
  for (const auto& [op, input, scale, zero, recorded, options] : cases) {
    const TensorType output = quantized(input.type.element, input.type.shape, scale, zero);
    int64_t sum = 0;
    int64_t position = 0;
    for (const double code : in_tflite(op, {input}, output, options)) {
      sum += ++position * static_cast<int64_t>(code);
    }
    EXPECT_EQ(sum, recorded) << op << " of " << name_of(input.type.element);
  }
}

TEST(Functions, SquareAndInverseRootOfFloats) {
  const Given x = row_of(float32, {0, 0.25, 16, kInfinity});
  EXPECT_EQ(in_tflite("SQUARE", {x}, x.type), (Reals{0, 0.0625, 256, kInfinity}));
  EXPECT_EQ(in_tflite("RSQRT", {x}, x.type), (Reals{kInfinity, 2, 0.25, 0}));
}

TEST(Functions, OfPlainIntegersWrap) {
  const Given words = row_of(int32, {INT32_MIN, -7, 0, INT32_MAX});
  EXPECT_EQ(in_tflite("NEG", {words}, words.type), (Reals{INT32_MIN, 7, 0, -INT32_MAX}));
  const Given bytes = row_of(int8, {-128, -7, 0, 127});
  EXPECT_EQ(in_onnx("NEG", {bytes}, bytes.type), (Reals{-128, 7, 0, -127}));
  EXPECT_EQ(in_onnx("CLAMP", {bytes}, bytes.type, Activation{-9, 5}), (Reals{-9, -7, 0, 5}));
}

TEST(Functions, CrossedLimitsGiveTheUpperOne) {
  const Activation crossed{4, 2};
  for (const TensorType& type : {TensorType{float32, {3}}, {int32, {3}}, quantized(int8, {3})}) {
    EXPECT_EQ(in_onnx("CLAMP", {{type, {-5, 3, 9}}}, type, crossed), (Reals{2, 2, 2}));
  }
}

TEST(Functions, CastTruncatesFloatsAndWrapsIntegers) {
  const Given reals = row_of(float32, {-2.75, -0.5, 0, 1e10});
  EXPECT_EQ(in_onnx("CAST", {reals}, {int32, {4}}), (Reals{-2, 0, 0, INT32_MAX}));
  EXPECT_EQ(in_onnx("CAST", {reals}, {boolean, {4}}), (Reals{1, 1, 0, 1}));
  EXPECT_EQ(in_onnx("CAST", {reals}, {float16, {4}}), (Reals{-2.75, -0.5, 0, kInfinity}));
  EXPECT_EQ(in_onnx("CAST", {reals}, reals.type), reals.stored);
  const Given words = row_of(int64, {-1, 200, 256, 0});
  EXPECT_EQ(in_onnx("CAST", {words}, {int8, {4}}), (Reals{-1, -56, 0, 0}));
  EXPECT_EQ(in_onnx("CAST", {words}, {boolean, {4}}), (Reals{1, 1, 1, 0}));
  const Given codes{quantized(int8, {2}, 0.5F, 3), {-1, 7}};
  EXPECT_EQ(in_tflite("CAST", {codes}, {uint8, {2}}), (Reals{255, 7}));
  EXPECT_EQ(in_tflite("CAST", {codes}, {float32, {2}}), (Reals{-1, 7}));
}

TEST(Functions, TakeScalarsAndEmptyTensors) {
  for (const Function& function : functions()) {
    for (const TensorType& empty : {TensorType{float32, {3, 0}}, quantized(int8, {0})}) {
      EXPECT_EQ(in_onnx(function.op, {{empty, {}}}, empty, function.options), Reals());
    }
    const Reals y = in_onnx(function.op, {{{float32}, {2}}}, {float32}, function.options);
    EXPECT_TRUE(is_close(y.at(0), function.exact(2), error_bound(function, 2))) << function.op;
  }
}

TEST(Functions, RefuseWhatTflitesKernelsCannotMean) {
  const auto refusal = [](const char* op, const TensorType& x, const TensorType& y,
                          const NodeOptions& options = {}) {
    return error_of([&] { in_tflite(op, {{x, {0}}}, y, options); });
  };
  EXPECT_THAT(refusal("TANH", quantized(int16, {1}), quantized(int16, {1}, 0.5F)),
              HasSubstr("the output has scale 0.5 and zero point 0; accepted: 1/32768 and 0"));
  EXPECT_THAT(refusal("EXP", quantized(int16, {1}, 1, 4), quantized(int16, {1})),
              HasSubstr("zero points 4 and 0; accepted for int16: 0"));
  EXPECT_THAT(refusal("LEAKY_RELU", {float32, {1}}, {float32, {1}}, AlphaAttributes{NAN}),
              HasSubstr("alpha is nan; accepted: finite values"));
}

}  // namespace
}  // namespace tilesim::test::one_node
