#include "isa/data/elements.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace tilesim {
namespace {

constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7C00;
constexpr uint16_t kHalfNan = 0x7E00;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// A float has 13 more bits of fraction than a half, and an exponent that is biased by 112 more.
constexpr int kExtraBits = 13;
constexpr uint32_t kExtraBias = 112U << 23;

float from_half(uint16_t half) {
  const uint32_t bits = half & ~kHalfSign;
  auto magnitude = std::bit_cast<float>((bits << kExtraBits) + kExtraBias);
  if (bits < 0x400) magnitude = static_cast<float>(bits) * 0x1p-24F;  // subnormal
  if (bits >= kHalfInfinity) magnitude = bits == kHalfInfinity ? kInfinity : kNan;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(magnitude) | (half - bits) << 16);
}

uint16_t to_half(float value) {
  if (std::isnan(value)) return kHalfNan;
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & kHalfSign;
  const float magnitude = std::fabs(value);
  if (magnitude >= 65520.0F) return sign | kHalfInfinity;  // half a step past the largest half
  // Floats from 0.5 up are as far apart as subnormal halves, so the addition does the rounding.
  if (magnitude < 0x1p-14F) return sign | (std::bit_cast<uint32_t>(magnitude + 0.5F) & 0x7FF);
  // Just under half a step is added, and the rest of it to an odd one. A carry raises the exponent.
  const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - kExtraBias;
  return sign | (bits + 0xFFF + (bits >> kExtraBits & 1)) >> kExtraBits;
}

// The compiler vectorises these two, since it can see that no store changes a pointer or a count.

template <class Stored, class Value, class Convert>
std::vector<Value> decode_all(ByteView bytes, Convert convert) {
  std::vector<Value> values(bytes.size() / sizeof(Stored));
  const uint8_t* next = bytes.data();
  for (Value& value : values) {
    value = convert(load_as<Stored>(next));
    next += sizeof(Stored);
  }
  return values;
}

template <class Value, class Convert>
void encode_all(std::span<const Value> values, uint8_t* next, Convert convert) {
  for (const Value value : values) {
    const auto stored = convert(value);
    store_as(next, stored);
    next += sizeof stored;
  }
}

template <class Action>
auto with_stored_integer(DataType type, Action action) {
  switch (size_of(type)) {
    case 1: return type == DataType::int8 ? action(int8_t{}) : action(uint8_t{});
    case 2: return action(int16_t{});
    case 4: return action(int32_t{});
    default: return action(int64_t{});
  }
}

}  // namespace

std::vector<int64_t> decode_integers(DataType type, ByteView bytes) {
  return with_stored_integer(type, [&]<class Stored>(Stored) {
    return decode_all<Stored, int64_t>(bytes, [](Stored code) { return int64_t{code}; });
  });
}

void encode_integers(DataType type, std::span<const int64_t> values, ByteSpan bytes) {
  with_stored_integer(type, [&]<class Stored>(Stored) {
    encode_all(values, bytes.data(), [](int64_t value) { return static_cast<Stored>(value); });
  });
}

std::vector<float> decode_floats(DataType type, ByteView bytes) {
  if (type == DataType::float32) return decode_all<float, float>(bytes, std::identity());
  return decode_all<uint16_t, float>(bytes, from_half);
}

void encode_floats(DataType type, std::span<const float> values, ByteSpan bytes) {
  if (type != DataType::float32) return encode_all(values, bytes.data(), to_half);
  encode_all(values, bytes.data(), [](float value) { return std::isnan(value) ? kNan : value; });
}

}  // namespace tilesim
