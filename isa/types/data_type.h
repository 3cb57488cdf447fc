#pragma once

// The element types. All that tilesim knows about one is in its row of `kTypes`.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tilesim {

/// The values are the encoding in instructions and program files, so a new type goes last.
enum class DataType : uint8_t { int8, uint8, int16, int32, int64, float16, float32, boolean };

enum class NumberClass : uint8_t { signed_integer, unsigned_integer, floating, boolean };

struct TypeDef {
  DataType type;
  std::string_view name;
  NumberClass number_class;
  int bits;
  /// The widths of a float's fields, which have the meaning that IEEE 754 gives them.
  int exponent_bits;
  int mantissa_bits;
  /// What NumPy's files, ONNX, TFLite and the C API call it.
  std::string_view numpy;
  std::optional<int> onnx;
  std::optional<int> tflite;
  std::optional<int> c_api;
};

inline constexpr auto kTypes = [] {
  using enum NumberClass;
  // clang-format off
  return std::to_array<TypeDef>({
    //                                             bits exp man NumPy ONNX TFLite C
    {DataType::int8,    "int8",    signed_integer,   8,  0,  0, "i1",   3,   9,   2},
    {DataType::uint8,   "uint8",   unsigned_integer, 8,  0,  0, "u1",   2,   3,   4},
    {DataType::int16,   "int16",   signed_integer,  16,  0,  0, "i2",   5,   7,   6},
    {DataType::int32,   "int32",   signed_integer,  32,  0,  0, "i4",   6,   2,   3},
    {DataType::int64,   "int64",   signed_integer,  64,  0,  0, "i8",   7,   4,   9},
    {DataType::float16, "float16", floating,        16,  5, 10, "f2",  10,   1,   1},
    {DataType::float32, "float32", floating,        32,  8, 23, "f4",   1,   0,   0},
    {DataType::boolean, "bool",    boolean,          8,  0,  0, "b1",   9,   6,   12},
  });
  // clang-format on
}();
static_assert(std::ranges::is_sorted(kTypes, {}, &TypeDef::type) &&
              static_cast<size_t>(kTypes.back().type) + 1 == kTypes.size());

inline constexpr auto kDataTypeNames = [] {
  std::array<std::string_view, kTypes.size()> names;
  std::ranges::transform(kTypes, names.begin(), &TypeDef::name);
  return names;
}();

constexpr const TypeDef& definition_of(DataType type) { return kTypes[static_cast<size_t>(type)]; }

/// The type that has `code` in one of the table's columns, such as `&TypeDef::onnx`.
constexpr std::optional<DataType> find_type(std::optional<int> TypeDef::* column, int64_t code) {
  for (const TypeDef& def : kTypes) {
    if (def.*column == code) return def.type;
  }
  return std::nullopt;
}

constexpr std::string_view name_of(DataType type) { return definition_of(type).name; }
constexpr int bits_of(DataType type) { return definition_of(type).bits; }

/// In bytes. Tiles address whole bytes, so an element of fewer bits takes one.
constexpr int64_t size_of(DataType type) { return (bits_of(type) + 7) >> 3; }

constexpr DataType wider(DataType a, DataType b) { return bits_of(a) >= bits_of(b) ? a : b; }

constexpr bool is_float(DataType type) {
  return definition_of(type).number_class == NumberClass::floating;
}

constexpr bool is_signed_integer(DataType type) {
  return definition_of(type).number_class == NumberClass::signed_integer;
}

constexpr bool is_8_bit(DataType type) { return type == DataType::int8 || type == DataType::uint8; }

/// The signed integer type that can carry the bits of `type`.
constexpr DataType integer_like(DataType type) {
  return std::ranges::find_if(kTypes,
                              [&](const TypeDef& def) {
                                return is_signed_integer(def.type) &&
                                       size_of(def.type) == size_of(type);
                              })
      ->type;
}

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

constexpr Bounds unsigned_bounds(int64_t bits) { return {0, INT64_MAX >> (63 - bits)}; }

/// What an integer type can hold.
constexpr Bounds bounds_of(DataType type) {
  switch (definition_of(type).number_class) {
    case NumberClass::boolean: return {0, 1};
    case NumberClass::unsigned_integer: return unsigned_bounds(bits_of(type));
    default: return signed_bounds(bits_of(type));
  }
}

}  // namespace tilesim
