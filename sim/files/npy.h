#pragma once

// NumPy's .npy files.

#include "isa/data/tensor.h"

namespace tilesim {

/// Reads versions 1 to 3, in either byte order and either axis order.
Array parse_npy(ByteView file);

/// Version 1, little-endian, in C order.
Bytes format_npy(const Array& array);

}  // namespace tilesim
