#include "sim/host/conversion.h"

#include <cmath>
#include <memory>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/data/elements.h"

namespace tilesim {
namespace {

bool is_quantized(const TensorType& type) { return !type.quantization.scales.empty(); }

void shape_raw(StoredArray& given, const TensorType& wanted) {
  Dims& shape = given.array.shape;
  if (shape.back() != wanted.bytes()) {
    throw InputError("found {}; accepted: {}, the size of {}", given.description(),
                     with_commas(wanted.bytes()), describe(wanted.element, wanted.shape));
  }
  shape = shape.part(0, shape.size() - 1).followed_by(wanted.shape);
  given.array.element = wanted.element;
  given.raw = false;
}

Bytes encoded(DataType element, std::span<const int64_t> values) {
  Bytes bytes(values.size() * size_of(element));
  encode_integers(element, values, bytes);
  return bytes;
}

void change_width(StoredArray& given, DataType to) {
  recode(given, to,
         [to, from = given.array.element, shape = given.array.shape](ByteView old, int64_t first) {
           const std::vector<int64_t> values = decode_integers(from, old);
           const Bounds bounds = bounds_of(to);
           for (size_t i = 0; i < values.size(); ++i) {
             if (bounds.contains(values[i])) continue;
             throw InputError("element {} is {}; accepted for {}: {} to {}",
                              index_text(shape, first + i), values[i], name_of(to), bounds.min,
                              bounds.max);
           }
           return encoded(to, values);
         });
}

/// As ONNX's QuantizeLinear, and as NumPy's round(x / scale) + zero. Returns how many saturate.
int64_t quantize(StoredArray& given, const TensorType& to) {
  const Quantization& quantization = to.quantization;
  const int64_t run = quantization.per_tensor()
                          ? 1
                          : to.shape.part(quantization.axis + 1, to.shape.size()).product();
  const auto saturated = std::make_shared<int64_t>();
  recode(given, to.element,
         [=, from = given.array.element, shape = given.array.shape](ByteView old, int64_t first) {
           constexpr double kBeyondAnyCode = 0x1p62;
           const Bounds bounds = bounds_of(to.element);
           std::vector<int64_t> codes;
           for (const float real : decode_floats(from, old)) {
             const int64_t element = first + std::ssize(codes);
             if (std::isnan(real)) {
               throw InputError("element {} is NaN; accepted for a quantized input: numbers",
                                index_text(shape, element));
             }
             const size_t channel = element / run % to.quantization.scales.size();
             const double steps = std::nearbyint(real / to.quantization.scales[channel]);
             const int64_t code =
                 static_cast<int64_t>(std::clamp(steps, -kBeyondAnyCode, kBeyondAnyCode)) +
                 to.quantization.zero_points[channel];
             *saturated += !bounds.contains(code);
             codes.push_back(std::clamp(code, bounds.min, bounds.max));
           }
           return encoded(to.element, codes);
         });
  return *saturated;
}

void round_floats(StoredArray& given, DataType to) {
  recode(given, to,
         [to, from = given.array.element, shape = given.array.shape](ByteView old, int64_t first) {
           const std::vector<float> values = decode_floats(from, old);
           Bytes bytes(values.size() * size_of(to));
           encode_floats(to, values, bytes);
           const std::vector<float> rounded = decode_floats(to, bytes);
           for (size_t i = 0; i < values.size(); ++i) {
             if (std::isinf(rounded[i]) == std::isinf(values[i])) continue;
             throw InputError("element {} is {}; accepted: what {} can hold",
                              index_text(shape, first + i), values[i], name_of(to));
           }
           return bytes;
         });
}

}  // namespace

void convert_exactly(StoredArray& given, const TensorType& wanted) {
  if (given.raw) return shape_raw(given, wanted);
  const DataType from = given.array.element;
  if (from == DataType::float16 && wanted.element == DataType::float32) {
    return round_floats(given, wanted.element);
  }
  if (is_float(from) || is_float(wanted.element)) return;
  const int64_t growth = size_of(wanted.element) - size_of(from);
  const bool is_mask =
      from != wanted.element && (from == DataType::boolean || wanted.element == DataType::boolean);
  if (growth < 0 || ((growth > 0 || is_mask) && !is_quantized(wanted)))
    change_width(given, wanted.element);
}

std::optional<std::string> convert_reals(StoredArray& given, const TensorType& wanted) {
  const std::string found = given.description();
  if (!is_float(given.array.element) || found == describe(wanted.element, given.array.shape))
    return std::nullopt;
  if (is_float(wanted.element)) {
    round_floats(given, wanted.element);
    return fmt::format("{} is converted to {}", found, name_of(wanted.element));
  }
  if (!is_quantized(wanted)) return std::nullopt;
  const Quantization& quantization = wanted.quantization;
  const std::string how = quantization.per_tensor()
                              ? fmt::format("scale {} and zero point {}", quantization.scale(),
                                            quantization.zero_point())
                              : fmt::format("the scales along axis {}", quantization.axis);
  const int64_t saturated = quantize(given, wanted);
  return fmt::format("{} is taken as real values, and quantized to {} with {}{}", found,
                     name_of(wanted.element), how,
                     saturated == 0 ? ""
                                    : fmt::format("; {} of {} are out of range and saturate",
                                                  with_commas(saturated),
                                                  with_commas(given.array.shape.product())));
}

}  // namespace tilesim
