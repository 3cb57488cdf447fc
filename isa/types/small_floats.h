#pragma once

// Floats of 8 bits or fewer, converted as their rows of the type table describe them.

#include <array>
#include <cstdint>

#include "isa/types/data_type.h"

namespace tilesim {

/// The value of each byte. Bits above the type's own are ignored.
const std::array<float, 256>& small_float_values(DataType type);

/// The nearest code, ties to even. What is too large becomes an infinity if the type has one, else
/// NaN, else the largest value. In a type without NaN, that becomes the largest value too.
uint8_t small_float_code(DataType type, float value);

}  // namespace tilesim
