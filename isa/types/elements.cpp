#include "isa/types/elements.h"

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "isa/types/small_floats.h"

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
  const bool has_sign = bounds_of(type).min < 0;
  switch (size_of(type)) {
    case 1: return has_sign ? action(int8_t{}) : action(uint8_t{});
    case 2: return has_sign ? action(int16_t{}) : action(uint16_t{});
    case 4: return has_sign ? action(int32_t{}) : action(uint32_t{});
    default: return action(int64_t{});
  }
}

/// Calls `action` with a value that converts as the float type does, and one that holds its bits.
template <class Action>
auto with_stored_float(DataType type, Action action) {
  switch (type) {
    case DataType::float16: return action(Eigen::half(), uint16_t{});
    case DataType::bfloat16: return action(Eigen::bfloat16(), uint16_t{});
    case DataType::float32: return action(float{}, uint32_t{});
    default: throw std::logic_error("no conversion from " + std::string(name_of(type)));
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
  if (size_of(type) == 1) {
    const std::array<float, 256>& values = small_float_values(type);
    return decode_all<uint8_t, float>(bytes, [&](uint8_t code) { return values[code]; });
  }
  return with_stored_float(type, [&]<class Stored, class Bits>(Stored, Bits) {
    return decode_all<Bits, float>(
        bytes, [](Bits bits) { return static_cast<float>(Eigen::numext::bit_cast<Stored>(bits)); });
  });
}

void encode_floats(DataType type, std::span<const float> values, ByteSpan bytes) {
  if (size_of(type) == 1) {
    return encode_all(values, bytes.data(),
                      [=](float value) { return small_float_code(type, value); });
  }
  with_stored_float(type, [&]<class Stored, class Bits>(Stored, Bits) {
    encode_all(values, bytes.data(), [](float value) {
      return Eigen::numext::bit_cast<Bits>(static_cast<Stored>(canonical(value)));
    });
  });
}

std::vector<float> decode_numbers(DataType type, ByteView bytes) {
  if (is_float(type)) return decode_floats(type, bytes);
  return with_stored_integer(type, [&]<class Stored>(Stored) {
    return decode_all<Stored, float>(bytes, [](Stored code) { return static_cast<float>(code); });
  });
}

Bytes pack_rows(ByteView elements, int64_t length) {
  const int64_t rows = length == 0 ? 0 : std::ssize(elements) / length;
  const int64_t pitch = (length + 1) / 2;
  Bytes packed(rows * pitch);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < length; ++i) {
      packed[row * pitch + i / 2] |= (elements[row * length + i] & 0xF) << (i % 2 * 4);
    }
  }
  return packed;
}

Bytes unpack_rows(DataType type, ByteView packed, int64_t length, int64_t skipped) {
  const int64_t pitch = (skipped + length + 1) / 2;
  const int64_t rows = pitch == 0 ? 0 : std::ssize(packed) / pitch;
  const int sign = is_signed_integer(type) ? 8 : 0;
  Bytes elements(rows * length);
  uint8_t* next = elements.data();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = skipped; i < skipped + length; ++i) {
      const int half = (packed[row * pitch + i / 2] >> (i % 2 * 4)) & 0xF;
      *next++ = (half ^ sign) - sign;
    }
  }
  return elements;
}

}  // namespace tilesim
