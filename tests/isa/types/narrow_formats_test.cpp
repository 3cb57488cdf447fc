// The values are those that the OCP's 8-bit and microscaling specifications list.

#include <cmath>

#include "isa/types/elements.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;

float value_of(DataType type, int code) {
  return decode_floats(type, Bytes{static_cast<uint8_t>(code)})[0];
}

int code_of(DataType type, float value) {
  Bytes code(1);
  encode_floats(type, {&value, 1}, code);
  return code[0];
}

TEST(NarrowFormats, HaveTheirPublishedValues) {
  EXPECT_EQ(value_of(float8e4m3fn, 0x7E), 448);
  EXPECT_EQ(value_of(float8e4m3fn, 0x08), 0x1p-6F);
  EXPECT_EQ(value_of(float8e4m3fn, 0x81), -0x1p-9F);
  EXPECT_TRUE(std::isnan(value_of(float8e4m3fn, 0xFF)));
  EXPECT_EQ(value_of(float8e5m2, 0x7B), 57344);
  EXPECT_EQ(value_of(float8e5m2, 0x01), 0x1p-16F);
  EXPECT_EQ(value_of(float8e5m2, 0xFC), -INFINITY);
  EXPECT_TRUE(std::isnan(value_of(float8e5m2, 0x7D)));
  EXPECT_EQ(decode_floats(float4e2m1, Bytes{0, 1, 2, 3, 4, 5, 6, 7, 15}),
            (std::vector<float>{0, 0.5, 1, 1.5, 2, 3, 4, 6, -6}));
  EXPECT_EQ(decode_floats(float8e8m0, Bytes{0, 127, 254}),
            (std::vector<float>{0x1p-127F, 1, 0x1p127F}));
  EXPECT_TRUE(std::isnan(value_of(float8e8m0, 255)));
  EXPECT_EQ(decode_floats(bfloat16, Bytes{0x49, 0x40})[0], 3.140625F);
}

TEST(NarrowFormats, RoundToTheNearestCodeWithTiesToEven) {
  for (const auto& [type, largest, sign] :
       {std::tuple{float8e4m3fn, 0x7E, 0x80}, {float8e5m2, 0x7B, 0x80}, {float4e2m1, 7, 8}}) {
    for (int code = 0; code < largest; ++code) {
      const float tie = (value_of(type, code) + value_of(type, code + 1)) / 2;
      EXPECT_EQ(code_of(type, -value_of(type, code)), code + sign);
      EXPECT_EQ(code_of(type, std::nextafter(tie, 0.0F)), code);
      EXPECT_EQ(code_of(type, tie), code + code % 2);
      EXPECT_EQ(code_of(type, std::nextafter(tie, INFINITY)), code + 1);
    }
  }
  for (int code = 0; code < 255; ++code)
    EXPECT_EQ(code_of(float8e8m0, value_of(float8e8m0, code)), code);
}

TEST(NarrowFormats, OverflowToWhatTheTypeHas) {
  EXPECT_EQ(code_of(float8e4m3fn, 464), 0x7E);
  EXPECT_EQ(code_of(float8e4m3fn, -465), 0x7F);
  EXPECT_EQ(code_of(float8e5m2, -61440), 0xFC);
  EXPECT_EQ(code_of(float4e2m1, -1e30F), 15);
}

TEST(NarrowFormats, PackTheFirstIntoTheLowHalfAndStartEachRowOnAByte) {
  const Bytes elements = array_of(int4, {2, 3}, {1, -2, 7, -8, 0, -1}).data;
  EXPECT_EQ(pack_rows(elements, 3), (Bytes{0xE1, 0x07, 0x08, 0x0F}));
  EXPECT_EQ(unpack_rows(int4, Bytes{0xE1, 0x07, 0x08, 0x0F}, 3), elements);
  EXPECT_EQ(unpack_rows(uint4, Bytes{0xE1, 0x97}, 3, /*skipped=*/1), (Bytes{14, 7, 9}));
}

}  // namespace
}  // namespace tilesim::test
