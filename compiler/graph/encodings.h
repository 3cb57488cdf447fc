#pragma once

#include <string>

#include "isa/types/tensor.h"

namespace tilesim {

/// A set of the encodings that a tensor can have.
using Encodings = uint8_t;
inline constexpr Encodings kQuantized8 = 1;   // int8 or uint8 with one scale
inline constexpr Encodings kQuantized16 = 2;  // int16 or uint16 with one scale
inline constexpr Encodings kQuantized32 = 4;  // any other type with one scale, such as a bias
inline constexpr Encodings kPerAxis = 8;
inline constexpr Encodings kFloat = 16;
inline constexpr Encodings kInteger = 32;  // without a scale, bool included

inline constexpr Encodings kQuantized = kQuantized8 | kQuantized16;
inline constexpr Encodings kPlain = kFloat | kInteger;
inline constexpr Encodings kReal = kQuantized | kQuantized32 | kPerAxis | kFloat;
inline constexpr Encodings kEveryEncoding = kReal | kInteger;
inline constexpr Encodings kUniform = kEveryEncoding & ~kPerAxis;

Encodings encoding_of(const TensorType& type);
/// "quantized 8-bit, float"
std::string describe(Encodings encodings);

}  // namespace tilesim
