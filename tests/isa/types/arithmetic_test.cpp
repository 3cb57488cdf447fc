#include <cmath>

#include "tests/support/common.h"

namespace tilesim::test {
namespace {

TEST(Rescale, ExtremeFactorsStayRight) {
  EXPECT_EQ(rescale(int64_t{3} << 40, Scale::from_real(0x1p-40), Rounding::even), 3);
  EXPECT_EQ(rescale(1, Scale::from_real(0x1p20), Rounding::twice), 1 << 20);
  EXPECT_EQ(rescale(-1, Scale::from_real(1e30), Rounding::even), -INT32_MAX);
  EXPECT_EQ(rescale(INT64_MAX, {4, 0}, Rounding::even), INT64_MAX);
}

TEST(Rescale, AMultiplierKeepsTheBitsAskedFor) {
  EXPECT_EQ(Scale::from_real(1.0 / 3), (Scale{1431655765, 32}));
  EXPECT_EQ(Scale::from_real(1.0 / 3, 4), (Scale{11 << 27, 32}));  // 11 / 32
  EXPECT_EQ(Scale::from_real(-0.75), (Scale{-(3 << 29), 31}));
  EXPECT_THAT(error_of([] { Scale::from_real(NAN); }), HasSubstr("finite"));
}

TEST(Rescale, ADivisorKeepsTiesThatNoMultiplierCould) {
  EXPECT_EQ(rescale(9, {}, Rounding::even, 6), 2);
  EXPECT_EQ(rescale(15, {}, Rounding::even, 6), 2);
  EXPECT_EQ(rescale(-15, {}, Rounding::away, 6), -3);
}

TEST(RoundToInteger, HandlesTiesTinyValuesAndSpecials) {
  EXPECT_EQ(round_to_integer(2.5F, Rounding::even), 2);
  EXPECT_EQ(round_to_integer(-2.5F, Rounding::away), -3);
  EXPECT_EQ(round_to_integer(std::nextafter(0.5F, 0.0F), Rounding::away), 0);
  EXPECT_EQ(round_to_integer(-1e-30F, Rounding::floor), -1);
  EXPECT_EQ(round_to_integer(-1e-30F, Rounding::trunc), 0);
  EXPECT_EQ(round_to_integer(INFINITY, Rounding::even), INT64_MAX);
  EXPECT_EQ(round_to_integer(NAN, Rounding::even), INT64_MIN);
}

TEST(Accumulator, WrapsSaturatesOrFaultsAtItsWidth) {
  EXPECT_EQ((Accumulator{16, Overflow::wrap}).add(32766, 127), -32643);
  EXPECT_EQ((Accumulator{16, Overflow::saturate}).add(-32768, -128), -32768);
  EXPECT_EQ((Accumulator{64, Overflow::wrap}).add(INT64_MAX, 1), INT64_MIN);
  const Accumulator strict{16, Overflow::fault};
  EXPECT_EQ(strict.add(32766, 1), 32767);
  EXPECT_THAT(error_of<Fault>([&] { return strict.add(32767, 1); }), HasSubstr("16 bits"));
}

uint16_t half_bits(float value) {
  std::array<uint8_t, 2> bytes{};
  encode_floats(DataType::float16, {&value, 1}, bytes);
  return load_as<uint16_t>(bytes.data());
}

TEST(Float16, RoundsToNearestEven) {
  EXPECT_EQ(half_bits(1), 0x3C00);
  EXPECT_EQ(half_bits(-0.0F), 0x8000);
  EXPECT_EQ(half_bits(2049), 0x6800);  // 2048
  EXPECT_EQ(half_bits(2051), 0x6802);  // 2052
  EXPECT_EQ(half_bits(65519), 0x7BFF);
  EXPECT_EQ(half_bits(65520), 0x7C00);
  EXPECT_EQ(half_bits(0x1p-25F), 0x0000);
  EXPECT_EQ(half_bits(0x3p-25F), 0x0002);
  EXPECT_EQ(half_bits(-NAN), 0x7E00);
}

/// From the definition of the format. That of infinity is 2^16, the step after the largest.
float half_by_definition(int bits) {
  const int exponent = bits >> 10;
  return std::ldexp(static_cast<float>(bits % 1024 + (exponent == 0 ? 0 : 1024)),
                    std::max(exponent, 1) - 25);
}

TEST(Float16, EveryNumberAndEveryTieFollowsTheDefinition) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const float value = half_by_definition(bits);
    ASSERT_EQ(decode_floats(DataType::float16, bytes_of(std::array{bits}))[0], value);
    const float tie = (value + half_by_definition(bits + 1)) / 2;
    for (const auto& [sign, sign_bit] : {std::pair{1.0F, 0}, {-1.0F, 0x8000}}) {
      ASSERT_EQ(half_bits(sign * std::nextafter(tie, 0.0F)), sign_bit + bits);
      ASSERT_EQ(half_bits(sign * tie), sign_bit + bits + bits % 2);
      ASSERT_EQ(half_bits(sign * std::nextafter(tie, INFINITY)), sign_bit + bits + 1);
    }
  }
}

TEST(Float16, EveryNumberSurvivesWidening) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const float value =
        decode_floats(DataType::float16, bytes_of(std::array{static_cast<uint16_t>(bits)}))[0];
    ASSERT_EQ(half_bits(value), (bits & 0x7FFF) > 0x7C00 ? 0x7E00 : bits);
  }
}

}  // namespace
}  // namespace tilesim::test
