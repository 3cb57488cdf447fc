// NaN, the infinities and the two zeros. Results are compared as text, which tells -0 from 0.

#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

using Values = std::vector<std::string_view>;

/// Expects `result` as the max or min of `values`, however the machine is made to find it: by one
/// reduction, by a reduction for each element, or pair by pair.
void expect_extreme(std::string_view kind, const Values& values, std::string_view result,
                    const Changes& changes = {}) {
  for (const DataType type : {DataType::float16, DataType::float32}) {
    const std::string reduce =
        fmt::format("vreduce {}, type={}, dst=y, shape=[1], acc=sums,", kind, name_of(type));
    const std::string whole = fmt::format("{} src=a, window=[{}]", reduce, values.size());
    std::string blocks;
    std::string pairs;
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string element = fmt::format("a + {}", i * size_of(type));
      blocks += fmt::format("{} src={}, window=[1], start={}, finish={}\n", reduce, element, i == 0,
                            i + 1 == values.size());
      pairs += fmt::format("v{} y, {}, {}, [1], type={}\n", kind, i == 0 ? "a" : "y", element,
                           name_of(type));
    }
    const std::string constant = fmt::format("{}, {}", name_of(type), bracketed(values));
    for (const std::string& code : {whole, blocks, pairs}) {
      EXPECT_EQ(floats(constant, kNone, code, name_of(type), 1, changes),
                fmt::format("[{}]", result))
          << constant << "\n"
          << code;
    }
  }
}

TEST(FloatSpecials, NanWinsFromAnyPositionAtAnyLaneCount) {
  for (const std::string lanes : {"1", "8", "32"}) {
    for (size_t position = 0; position < 3; ++position) {
      Values values = {"1", "2", "3"};
      values[position] = "nan";
      expect_extreme("max", values, "nan", {"vector.lanes=" + lanes});
      expect_extreme("min", values, "nan", {"vector.lanes=" + lanes});
    }
  }
}

TEST(FloatSpecials, MinusZeroIsBelowPlusZeroInEitherOrder) {
  for (const Values& zeros : {Values{"-0.0", "0.0"}, Values{"0.0", "-0.0"}}) {
    expect_extreme("max", zeros, "0");
    expect_extreme("min", zeros, "-0");
  }
}

TEST(FloatSpecials, ExtremesStartFromAnInfinity) {
  expect_extreme("max", {"-inf", "-inf"}, "-inf");
  expect_extreme("min", {"inf", "inf"}, "inf");
}

TEST(FloatSpecials, AbsClearsTheSignAndSignGivesPlusZero) {
  for (const std::string type : {"float16", "float32"}) {
    const auto apply = [&](std::string_view mnemonic) {
      return floats(type + ", [-0.0, -inf, nan, 0.0, 0.5]", kNone,
                    fmt::format("{} y, a, [5], type={}", mnemonic, type), type, 5);
    };
    EXPECT_EQ(apply("vabs"), "[0, inf, nan, 0, 0.5]");
    EXPECT_EQ(apply("vsign"), "[0, -1, nan, 0, 1]");
  }
}

TEST(FloatSpecials, EveryNanIsStoredAsThePositiveQuietOne) {
  EXPECT_EQ(
      integers("float32, [0xFF800001]", kNone, "sign", "vsign y, a, [1], type=float32", "int32", 1),
      Ints{0x7FC00000});
  EXPECT_EQ(
      integers("float16, [0xFC01]", kNone, "sign", "vsign y, a, [1], type=float16", "int16", 1),
      Ints{0x7E00});
}

}  // namespace
}  // namespace tilesim::test
