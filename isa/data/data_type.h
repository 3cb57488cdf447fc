#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tilesim {

/// The values are the encoding in instructions and program files.
enum class DataType : uint8_t { int8, uint8, int16, int32, int64, float16, float32, boolean };

inline constexpr std::array<std::string_view, 8> kDataTypeNames = {
    "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "bool"};

constexpr std::string_view name_of(DataType type) {
  return kDataTypeNames.at(static_cast<size_t>(type));
}

constexpr int64_t size_of(DataType type) {
  constexpr std::array<int64_t, kDataTypeNames.size()> kSizes = {1, 1, 2, 4, 8, 2, 4, 1};
  return kSizes.at(static_cast<size_t>(type));
}

constexpr DataType wider(DataType a, DataType b) { return size_of(a) >= size_of(b) ? a : b; }

constexpr bool is_float(DataType type) {
  return type == DataType::float16 || type == DataType::float32;
}

constexpr bool is_8_bit(DataType type) { return type == DataType::int8 || type == DataType::uint8; }

/// Inclusive limits.
struct Bounds {
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;

  [[nodiscard]] constexpr bool contains(int64_t value) const {
    return min <= value && value <= max;
  }
};

inline constexpr Bounds kInt32Bounds{INT32_MIN, INT32_MAX};

constexpr Bounds signed_bounds(int64_t bits) {
  const int64_t max = INT64_MAX >> (64 - bits);
  return {-max - 1, max};
}

/// What an integer type can hold.
constexpr Bounds bounds_of(DataType type) {
  if (type == DataType::boolean) return {0, 1};
  if (type == DataType::uint8) return {0, UINT8_MAX};
  return signed_bounds(8 * size_of(type));
}

}  // namespace tilesim
