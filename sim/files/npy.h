#pragma once

// NumPy's .npy files.

#include "isa/data/tensor.h"

namespace tilesim {

struct NpyHeader {
  DataType element;
  Dims shape;
  bool fortran_order;
  bool big_endian;
  /// The data come after so many bytes.
  int64_t bytes;
};

/// From the `start` of a file, whose size must be what the header says.
NpyHeader parse_npy_header(ByteView start, int64_t file_size);

/// Reads versions 1 to 3, in either byte order and either axis order.
Array parse_npy(ByteView file);

/// Version 1, little-endian, in C order.
Bytes format_npy(const Array& array);
/// What comes before the data there.
Bytes format_npy_header(DataType element, const Dims& shape);

}  // namespace tilesim
