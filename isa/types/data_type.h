#pragma once

// The element types. All that tilesim knows about one is in its row of `kTypes`.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tilesim {

/// The values are the encoding in instructions and program files, so a new type goes last.
/// An instruction has room for 16.
enum class DataType : uint8_t {
  int8,
  uint8,
  int16,
  int32,
  int64,
  float16,
  float32,
  boolean,
  uint16,
  bfloat16,
  float8e4m3fn,
  float8e5m2,
  int4,
  uint4,
  float4e2m1,
  float8e8m0,
};

enum class NumberClass : uint8_t { signed_integer, unsigned_integer, floating, boolean };

/// Which codes of a float stand for no number.
enum class Specials : uint8_t {
  none,
  /// Those whose exponent and mantissa are all ones are NaN.
  nan,
  /// Those with the highest exponent are the infinities and NaN.
  ieee,
};

struct TypeDef {
  DataType type;
  std::string_view name;
  NumberClass number_class;
  int bits;
  /// The widths of a float's fields, which have the meaning that IEEE 754 gives them. A float
  /// without a mantissa is a power of two: it has no sign and no zero.
  int exponent_bits;
  int mantissa_bits;
  Specials specials;
  /// What NumPy's files, ONNX, TFLite and the C API call it, if they have it.
  std::string_view numpy;
  std::optional<int> onnx;
  std::optional<int> tflite;
  std::optional<int> c_api;
};

inline constexpr auto kTypes = [] {
  using enum NumberClass;
  using enum Specials;
  // clang-format off
  return std::to_array<TypeDef>({
    //                                                        bits exp man     NumPy ONNX TFLite C
    {DataType::int8,         "int8",         signed_integer,    8,  0,  0, none, "i1",  3,   9,   2},
    {DataType::uint8,        "uint8",        unsigned_integer,  8,  0,  0, none, "u1",  2,   3,   4},
    {DataType::int16,        "int16",        signed_integer,   16,  0,  0, none, "i2",  5,   7,   6},
    {DataType::int32,        "int32",        signed_integer,   32,  0,  0, none, "i4",  6,   2,   3},
    {DataType::int64,        "int64",        signed_integer,   64,  0,  0, none, "i8",  7,   4,   9},
    {DataType::float16,      "float16",      floating,         16,  5, 10, ieee, "f2", 10,   1,   1},
    {DataType::float32,      "float32",      floating,         32,  8, 23, ieee, "f4",  1,   0,   0},
    {DataType::boolean,      "bool",         boolean,           8,  0,  0, none, "b1",  9,   6,  12},
    {DataType::uint16,       "uint16",       unsigned_integer, 16,  0,  0, none, "u2",  4},
    {DataType::bfloat16,     "bfloat16",     floating,         16,  8,  7, ieee, "",   16},
    {DataType::float8e4m3fn, "float8e4m3fn", floating,          8,  4,  3, nan,  "",   17},
    {DataType::float8e5m2,   "float8e5m2",   floating,          8,  5,  2, ieee, "",   19},
    {DataType::int4,         "int4",         signed_integer,    4,  0,  0, none, "",   22,  17},
    {DataType::uint4,        "uint4",        unsigned_integer,  4,  0,  0, none, "",   21},
    {DataType::float4e2m1,   "float4e2m1",   floating,          4,  2,  1, none, "",   23},
    {DataType::float8e8m0,   "float8e8m0",   floating,          8,  8,  0, nan,  "",   24},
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

/// The names of the types that have a code in that column.
inline std::vector<std::string_view> types_in(std::optional<int> TypeDef::* column) {
  std::vector<std::string_view> names;
  for (const TypeDef& def : kTypes) {
    if (def.*column) names.push_back(def.name);
  }
  return names;
}

constexpr std::string_view name_of(DataType type) { return definition_of(type).name; }
constexpr int bits_of(DataType type) { return definition_of(type).bits; }

/// In bytes. Tiles address whole bytes, so an element of fewer bits takes one unless it is packed.
constexpr int64_t size_of(DataType type) { return (bits_of(type) + 7) >> 3; }

/// Whether weights of this type lie two to a byte, the first in the low half.
constexpr bool is_packable(DataType type) { return bits_of(type) == 4; }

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

/// The type itself if NumPy has it, and otherwise one that holds all its values.
constexpr DataType numpy_type(DataType type) {
  if (!definition_of(type).numpy.empty()) return type;
  if (is_float(type)) return DataType::float32;
  return is_signed_integer(type) ? DataType::int8 : DataType::uint8;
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
