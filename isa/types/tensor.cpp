#include "isa/types/tensor.h"

#include <cmath>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"

namespace tilesim {

Bytes numpy_values(DataType element, Bytes values) {
  if (!is_float(element) || numpy_type(element) == element) return values;
  return copy_of(bytes_of(decode_floats(element, values)));
}

Dims checked_shape(std::span<const int64_t> sizes, DataType element, int64_t most_bytes) {
  if (sizes.size() > kMaxRank) {
    throw InputError("the shape has {} axes; accepted: up to {}", sizes.size(), kMaxRank);
  }
  Dims nonzero;  // an empty tensor still has strides, which must not overflow
  for (const int64_t size : sizes) {
    if (size < 0) throw InputError("the shape is {}; accepted: sizes from 0", bracketed(sizes));
    nonzero.push_back(std::max<int64_t>(size, 1));
  }
  if (nonzero.product() > most_bytes / size_of(element)) {
    throw InputError("{} is too large; accepted: up to {} GiB", describe(element, Dims(sizes)),
                     most_bytes >> 30);
  }
  return Dims(sizes);
}

void check_quantization(const TensorType& type) {
  const auto& [scales, zero_points, axis] = type.quantization;
  if (scales.size() != zero_points.size()) {
    throw InputError("there are {} scales and {} zero points; accepted: as many of each",
                     scales.size(), zero_points.size());
  }
  if (!scales.empty() && is_float(type.element)) {
    throw InputError("{} has a scale; accepted: scales on integer types", name_of(type.element));
  }
  for (const float scale : scales) {
    if (!std::isfinite(scale) || scale <= 0) {
      throw InputError("a scale is {}; accepted: finite values above 0", scale);
    }
  }
  const Bounds bounds = size_of(type.element) > 4 ? kInt32Bounds : bounds_of(type.element);
  for (const int64_t zero : zero_points) {
    if (!bounds.contains(zero)) {
      throw InputError("a zero point is {}; accepted for {}: {} to {}", zero, name_of(type.element),
                       bounds.min, bounds.max);
    }
  }
  const bool on_axis = axis >= 0 && axis < std::ssize(type.shape);
  if (scales.size() > 1 && (!on_axis || type.shape[axis] != std::ssize(scales))) {
    throw InputError("there are {} scales for axis {} of {}; accepted: one, or one per position",
                     scales.size(), axis, bracketed(type.shape));
  }
}

std::string describe(DataType element, const Dims& shape) {
  return fmt::format("{}{}", name_of(element), bracketed(shape));
}

std::string index_text(const Dims& shape, size_t element) {
  Dims index = shape;
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    index[axis] = static_cast<int64_t>(element) % shape[axis];
  }
  return bracketed(index);
}

std::string preview(DataType element, ByteView values) {
  constexpr size_t kShown = 12;
  const ByteView first = values.first(std::min(values.size(), kShown * size_of(element)));
  return fmt::format("[{}{}]",
                     is_float(element) ? join(decode_floats(element, first))
                                       : join(decode_integers(element, first)),
                     first.size() < values.size() ? ", ..." : "");
}

}  // namespace tilesim
