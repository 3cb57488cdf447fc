#include "isa/data/elements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tilesim {
namespace {

constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7C00;
constexpr uint16_t kHalfNan = 0x7E00;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

float from_half(uint16_t half) {
  const int exponent = (half & kHalfInfinity) >> 10;
  const auto fraction = static_cast<float>(half & 0x3FF);
  float magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : kNan;
  return (half & kHalfSign) != 0 ? -magnitude : magnitude;
}

uint16_t to_half(float value) {
  if (std::isnan(value)) return kHalfNan;
  const uint16_t sign = std::signbit(value) ? kHalfSign : 0;
  const float magnitude = std::fabs(value);
  if (magnitude >= 65520.0F) return sign | kHalfInfinity;  // half a step past the largest half
  // Count steps of the value's own binade. A count of 2048 carries into the exponent, as it should.
  const int exponent = magnitude < 0x1p-14F ? -14 : std::ilogb(magnitude);
  const auto steps = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + steps);
}

template <class Action>
void with_stored_integer(DataType type, Action action) {
  switch (size_of(type)) {
    case 1: return type == DataType::int8 ? action(int8_t{}) : action(uint8_t{});
    case 2: return action(int16_t{});
    case 4: return action(int32_t{});
    default: return action(int64_t{});
  }
}

}  // namespace

std::vector<int64_t> decode_integers(DataType type, ByteView bytes) {
  std::vector<int64_t> values(bytes.size() / size_of(type));
  with_stored_integer(type, [&]<class Stored>(Stored) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = int64_t{load_as<Stored>(&bytes[i * sizeof(Stored)])};
    }
  });
  return values;
}

void encode_integers(DataType type, std::span<const int64_t> values, ByteSpan bytes) {
  with_stored_integer(type, [&]<class Stored>(Stored) {
    for (size_t i = 0; i < values.size(); ++i) {
      store_as(&bytes[i * sizeof(Stored)], static_cast<Stored>(values[i]));
    }
  });
}

std::vector<float> decode_floats(DataType type, ByteView bytes) {
  std::vector<float> values(bytes.size() / size_of(type));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = type == DataType::float32 ? load_as<float>(&bytes[4 * i])
                                          : from_half(load_as<uint16_t>(&bytes[2 * i]));
  }
  return values;
}

void encode_floats(DataType type, std::span<const float> values, ByteSpan bytes) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (type == DataType::float32) {
      store_as(&bytes[4 * i], std::isnan(values[i]) ? kNan : values[i]);
    } else {
      store_as(&bytes[2 * i], to_half(values[i]));
    }
  }
}

}  // namespace tilesim
