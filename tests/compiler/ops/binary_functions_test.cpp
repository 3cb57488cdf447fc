// Quotients, powers, extremes, comparisons and choices.

#include "tests/support/one_node.h"

namespace tilesim::test::one_node {
namespace {

using enum DataType;

Given column_of(DataType element, const Reals& stored) {
  return {{element, {std::ssize(stored), 1}}, stored};
}

/// Calls `check(a, b, result)` for every pair of a value from each list.
template <class Check>
void for_all_pairs(Format format, const char* op, const Given& a, const Given& b, DataType result,
                   Check check) {
  const Dims shape{std::ssize(a.stored), std::ssize(b.stored)};
  const Reals y = results_of(model_of(format, op, {a, b}, {result, shape}));
  for_each_index(shape, [&](const Dims& i) {
    const double first = a.stored[i[0]];
    const double second = b.stored[i[1]];
    EXPECT_TRUE(check(first, second, y[i[0] * shape[1] + i[1]]))
        << op << " of " << first << " and " << second;
  });
}

TEST(Division, OfIntegersTruncatesOrFloors) {
  const Given a = row_of(int32, {7, -7, 7, -7, 6, INT32_MIN});
  const Given b = row_of(int32, {2, 2, -2, -2, -3, -1});
  EXPECT_EQ(in_onnx("DIV", {a, b}, a.type), (Reals{3, -3, -3, 3, -2, INT32_MIN}));
  EXPECT_EQ(in_tflite("FLOOR_DIV", {a, b}, a.type), (Reals{3, -4, -4, 3, -2, INT32_MIN}));
  EXPECT_EQ(in_onnx("FLOOR_MOD", {a, b}, a.type), (Reals{1, 1, -1, -1, 0, 0}));
}

TEST(Division, OfFloatsFloorsTheExactQuotient) {
  const Given a = column_of(float32, {1, -1, 0, 7.5, -0.3F, 1e6F, -12345.678F});
  const Given b = row_of(float32, {0.1F, -0.1F, 2.5, 0.3F, -7, 1e9F});
  for_all_pairs(Format::tflite, "FLOOR_DIV", a, b, float32,
                [](double x, double y, double found) { return found == std::floor(x / y); });
  const Given large = column_of(float32, {1, -1, 0, 7.5, -0.3F, 3e12F, -1.234e10F});
  for_all_pairs(Format::tflite, "FLOOR_MOD", large, b, float32,
                [](double x, double y, double found) {
                  const double rest = std::fmod(x, y);
                  return is_close(found, rest * y < 0 ? rest + y : rest, 0);
                });
}

TEST(Division, ByZeroDependsOnTheFormatAndTheType) {
  const Given a = row_of(float32, {3, -3, 3});
  const Given b = row_of(float32, {0, 0, 4});
  const double largest = std::numeric_limits<float>::max();
  EXPECT_EQ(in_onnx("DIV", {a, b}, a.type), (Reals{kInfinity, -kInfinity, 0.75}));
  EXPECT_EQ(in_tflite("DIV", {a, b}, a.type), (Reals{largest, -largest, 0.75}));
  const Given codes{quantized(uint8, {1}, 1, 9), {9}};
  EXPECT_THAT(error_of<Fault>([&] { in_tflite("DIV", {codes, codes}, codes.type); }),
              HasSubstr("divides an integer by zero"));
}

TEST(Division, OfCodesInOnnxRoundsOnceAndTakesAnActivation) {
  const Given a{quantized(int8, {4}, 0.5F, 1), {3, 7, -9, 101}};
  const Given b{quantized(uint8, {}, 0.25F, 2), {10}};
  EXPECT_EQ(in_onnx("DIV", {a, b}, quantized(int8, {4}, 1, 1), Activation{0, 6}),
            (Reals{1, 3, 1, 7}));
}

/// The expected codes were recorded from TFLite 2.19.1.
TEST(BinaryFunctions, GiveTflitesCodes) {
  EXPECT_EQ(in_tflite("DIV",
                      {{quantized(uint8, {7}, 0.1F, 120), {0, 255, 121, 123, 117, 200, 120}},
                       {quantized(uint8, {7}, 0.05F, 100), {101, 255, 132, 68, 132, 3, 99}}},
                      quantized(uint8, {7}, 0.125F, 128)),
            (Reals{0, 142, 129, 127, 127, 115, 128}));
  EXPECT_EQ(in_tflite("SQUARED_DIFFERENCE",
                      {{quantized(int8, {5}, 0.03F, 4), {-128, 127, 0, 55, -70}},
                       {quantized(int8, {5}, 0.011F, -20), {127, -128, 0, -3, 19}}},
                      quantized(int8, {5}, 0.07F, -128)),
            (Reals{127, 127, -126, -102, -28}));

  const Given a{quantized(int16, {4}), {-5, 5, -5, 5}};
  const Given b{quantized(int16, {4}, 0.5F), {1, 1, -1, -1}};
  EXPECT_EQ(in_tflite("ADD", {a, b}, a.type), (Reals{-5, 6, -6, 5}));
  EXPECT_EQ(in_tflite("ADD", {a, b}, a.type, AddAttributes{.shifts_only = true}),
            (Reals{-4, 6, -6, 4}));
  EXPECT_EQ(in_tflite("SUB", {a, b}, a.type, AddAttributes{.shifts_only = true}),
            (Reals{-6, 4, -4, 6}));

  const std::vector<Given> close = {{quantized(int8, {3}, 0.001F), {3, 40, 2}},
                                    {quantized(int8, {3}, 0.002F), {2, 20, 2}}};
  EXPECT_EQ(in_tflite("EQUAL", close, {boolean, {3}}), (Reals{1, 1, 1}));
  EXPECT_EQ(in_onnx("EQUAL", close, {boolean, {3}}), (Reals{0, 1, 0}));
}

TEST(BinaryFunctions, SquaredDifferenceOfPlainNumbers) {
  for (const DataType type : {float32, int32}) {
    for_all_pairs(Format::tflite, "SQUARED_DIFFERENCE", column_of(type, {-9, 0, 4000}),
                  row_of(type, {3, -50}), type,
                  [](double a, double b, double found) { return found == (a - b) * (a - b); });
  }
}

/// The logarithm and the product are rounded in the exponent, and the exponential once more.
auto is_power(double x, double y, double found) {
  const double exact = std::pow(x, y);
  const double roundings = exact == 0 ? 0 : 1 + 2 * std::fabs(std::log(std::fabs(exact)));
  return is_close(found, exact, std::fabs(exact) * roundings * kRounding);
}

TEST(Pow, FollowsTheCLibraryForEverySignAndSpecialValue) {
  const Reals values = {0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 7.25, kInfinity, -kInfinity, kNan};
  const Given bases = column_of(float32, values);
  for_all_pairs(Format::tflite, "POW", bases, row_of(float32, values), float32, is_power);
  for_all_pairs(Format::onnx, "POW", bases, row_of(int64, {0, 1, -1, 2, -5, 16777217, -16777217}),
                float32, is_power);
}

TEST(Pow, MultipliesForASmallConstantExponent) {
  const Given bases = column_of(float32, {0, 0.25, 4, -2, 16});
  for (const double exponent : {0.0, 1.0, 2.0, 3.0, 7.0, -1.0, -6.0, 0.5, -0.5}) {
    for_all_pairs(
        Format::onnx, "POW", bases, {{float32}, {exponent}, true}, float32,
        [](double x, double y, double found) { return is_close(found, std::pow(x, y), 0); });
  }
  const Given codes{quantized(int8, {3}, 0.5F, 1), {-5, 1, 6}};
  const Given three{quantized(uint8, {}, 0.25F, 2), {14}, true};
  EXPECT_EQ(in_onnx("POW", {codes, three}, quantized(int16, {3}, 0.125F)), (Reals{-216, 0, 125}));
}

TEST(Extremes, RescaleInOnnxButNotInTflite) {
  const std::vector<Given> inputs = {{quantized(int8, {3}, 0.5F, 10), {11, 13, -10}},
                                     {quantized(int8, {3}, 2, -1), {-1, -1, 20}}};
  const TensorType output = quantized(int8, {3}, 1, 1);
  EXPECT_EQ(in_onnx("MAXIMUM", inputs, output), (Reals{1, 3, 43}));
  EXPECT_EQ(in_onnx("MINIMUM", inputs, output), (Reals{1, 1, -9}));
  EXPECT_EQ(in_onnx("MAXIMUM", inputs, {float32, {3}}), (Reals{0.5, 1.5, 42}));
  EXPECT_EQ(in_tflite("MAXIMUM", inputs, output), (Reals{11, 13, 20}));
  EXPECT_EQ(in_tflite("MINIMUM", inputs, output), (Reals{-1, -1, -10}));
}

TEST(Comparisons, BroadcastInEveryEncoding) {
  const std::vector<std::pair<const char*, std::function<bool(double, double)>>> tests = {
      {"EQUAL", std::equal_to()},  {"NOT_EQUAL", std::not_equal_to()},
      {"LESS", std::less()},       {"LESS_EQUAL", std::less_equal()},
      {"GREATER", std::greater()}, {"GREATER_EQUAL", std::greater_equal()}};
  for (const auto& [op, test] : tests) {
    const auto plain = [&test = test](double a, double b, double y) {
      return (y == 1) == test(a, b);
    };
    const auto coded = [&](double a, double b, double y) { return plain((a - 2) / 2, b / 4, y); };
    for (const Format format : {Format::tflite, Format::onnx}) {
      const Reals reals = {-1, 0, 2.5, kNan};
      for_all_pairs(format, op, column_of(float32, reals), row_of(float32, reals), boolean, plain);
      const Reals words = {-0x1p40, 0, 0x1p40, 0x1p40 + 1};
      for_all_pairs(format, op, column_of(int64, words), row_of(int64, words), boolean, plain);
      for_all_pairs(format, op, {quantized(int8, {4, 1}, 0.5F, 2), {-128, 2, 5, 127}},
                    {quantized(int8, {4}, 0.25F), {-128, 0, 6, 127}}, boolean, coded);
    }
  }
}

TEST(Logic, FollowsTheTruthTables) {
  const Given a = column_of(boolean, {0, 1});
  const Given b = row_of(boolean, {0, 1});
  EXPECT_EQ(in_tflite("LOGICAL_AND", {a, b}, {boolean, {2, 2}}), (Reals{0, 0, 0, 1}));
  EXPECT_EQ(in_tflite("LOGICAL_OR", {a, b}, {boolean, {2, 2}}), (Reals{0, 1, 1, 1}));
  EXPECT_EQ(in_tflite("LOGICAL_NOT", {b}, b.type), (Reals{1, 0}));
  const Given words = row_of(int32, {0, 1});
  EXPECT_THAT(error_of([&] { in_onnx("LOGICAL_NOT", {words}, words.type); }),
              HasSubstr("the input is int32; accepted: bool"));
}

TEST(Select, TakesItsConditionAlongTheFirstAxisOrBroadcastsIt) {
  const TensorType square{int64, {2, 2}};
  const std::vector<Given> inputs = {
      row_of(boolean, {1, 0}), {square, {1, 2, 3, 4}}, {square, {5, 6, 7, 8}}};
  EXPECT_EQ(in_tflite("SELECT", inputs, square), (Reals{1, 2, 7, 8}));
  EXPECT_EQ(in_tflite("SELECT_V2", inputs, square), (Reals{1, 6, 3, 8}));
}

TEST(Select, InOnnxMixesEncodings) {
  const std::vector<Given> inputs = {column_of(boolean, {1, 0}),
                                     {quantized(int8, {2}, 0.5F, 4), {0, 9}},
                                     {{float32}, {-kInfinity}}};
  EXPECT_EQ(in_onnx("SELECT_V2", inputs, {float32, {2, 2}}),
            (Reals{-2, 2.5, -kInfinity, -kInfinity}));
  EXPECT_EQ(in_onnx("SELECT_V2", inputs, quantized(uint8, {2, 2}, 1, 7)), (Reals{5, 9, 0, 0}));
}

}  // namespace
}  // namespace tilesim::test::one_node
