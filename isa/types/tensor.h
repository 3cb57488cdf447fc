#pragma once

#include <string>
#include <vector>

#include "isa/base/bytes.h"
#include "isa/base/limits.h"
#include "isa/types/data_type.h"
#include "isa/types/dims.h"

namespace tilesim {

/// real = scale * (code - zero point), with one pair in all or one for each position on `axis`.
/// No pair means that the stored values are the real ones.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int64_t axis = 0;

  [[nodiscard]] bool per_tensor() const { return scales.size() == 1; }
  [[nodiscard]] float scale(size_t channel = 0) const {
    return scales.at(per_tensor() ? 0 : channel);
  }
  [[nodiscard]] int32_t zero_point() const { return static_cast<int32_t>(zero_points.at(0)); }

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

struct TensorType {
  DataType element = DataType::int8;
  Dims shape;
  Quantization quantization;

  [[nodiscard]] int64_t bytes() const { return shape.product() * size_of(element); }

  friend bool operator==(const TensorType&, const TensorType&) = default;
};

/// A tensor's values on the host, dense and row-major.
struct Array {
  DataType element = DataType::int8;
  Dims shape;
  Bytes data;

  friend bool operator==(const Array&, const Array&) = default;
};

/// The same values in `numpy_type(element)`.
Bytes numpy_values(DataType element, Bytes values);
inline Array numpy_array(Array array) {
  return {numpy_type(array.element), array.shape,
          numpy_values(array.element, std::move(array.data))};
}

/// These throw an InputError unless the shape has a rank and a size within the limits, and the
/// quantization has positive, finite scales that match the shape and zero points that fit the type.
Dims checked_shape(std::span<const int64_t> sizes, DataType element,
                   int64_t most_bytes = kMaxTensorBytes);
void check_quantization(const TensorType& type);

/// "int8[1, 32, 32, 3]"
std::string describe(DataType element, const Dims& shape);

/// "[1, 0, 2]", for an element in row-major order.
std::string index_text(const Dims& shape, size_t element);

/// The first values, as in "[3, -1, 4, ...]".
std::string preview(DataType element, ByteView values);

}  // namespace tilesim
