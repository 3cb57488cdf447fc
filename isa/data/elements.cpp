#include "isa/data/elements.h"

#include <Eigen/Core>
#include <cmath>
#include <functional>
#include <limits>

namespace tilesim {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

float canonical(float value) { return std::isnan(value) ? kNan : value; }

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
  return decode_all<uint16_t, float>(bytes, [](uint16_t bits) {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
  });
}

void encode_floats(DataType type, std::span<const float> values, ByteSpan bytes) {
  if (type == DataType::float32)
    return encode_all(values, bytes.data(), [](float value) { return canonical(value); });
  encode_all(values, bytes.data(), [](float value) {
    return Eigen::numext::bit_cast<uint16_t>(Eigen::half(canonical(value)));
  });
}

}  // namespace tilesim
