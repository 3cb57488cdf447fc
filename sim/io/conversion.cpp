#include "sim/io/conversion.h"

#include <cmath>
#include <memory>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"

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

/// How real values sit in the range of the codes that they become.
struct Fit {
  float least = INFINITY;
  float most = -INFINITY;
  int64_t nonzero = 0;
  int64_t saturated = 0;
  /// By more than a hundredth of the range. A scale of 1/256 just misses 1, which is no mistake.
  int64_t far_out = 0;

  /// Zeros fit any range, and most of an image may be black.
  [[nodiscard]] bool is_hopeless() const { return far_out * 4 > nonzero * 3; }
};

/// As ONNX's QuantizeLinear, and as NumPy's round(x / scale) + zero.
Fit quantize(StoredArray& given, const TensorType& to) {
  const Quantization& quantization = to.quantization;
  const int64_t run = quantization.per_tensor()
                          ? 1
                          : to.shape.part(quantization.axis + 1, to.shape.size()).product();
  const auto fit = std::make_shared<Fit>();
  recode(given, to.element,
         [=, from = given.array.element, shape = given.array.shape](ByteView old, int64_t first) {
           constexpr double kBeyondAnyCode = 0x1p62;
           const Bounds bounds = bounds_of(to.element);
           const int64_t margin = bounds.max / 100 - bounds.min / 100;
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
             codes.push_back(std::clamp(code, bounds.min, bounds.max));
             fit->least = std::min(fit->least, real);
             fit->most = std::max(fit->most, real);
             fit->nonzero += real != 0 ? 1 : 0;
             fit->saturated += code != codes.back() ? 1 : 0;
             fit->far_out += std::abs(code - codes.back()) > margin ? 1 : 0;
           }
           return encoded(to.element, codes);
         });
  return *fit;
}

/// "-1 to 0.9922", over all channels.
std::string real_range(const TensorType& type) {
  const Quantization& quantization = type.quantization;
  const Bounds bounds = bounds_of(type.element);
  double least = 0;
  double most = 0;
  for (size_t i = 0; i < quantization.scales.size(); ++i) {
    for (const int64_t code : {bounds.min, bounds.max}) {
      const double real =
          static_cast<double>(code - quantization.zero_points[i]) * quantization.scales[i];
      least = std::min(least, real);
      most = std::max(most, real);
    }
  }
  return fmt::format("{:.4g} to {:.4g}", least, most);
}

void round_floats(StoredArray& given, DataType to) {
  recode(given, to,
         [to, from = given.array.element, shape = given.array.shape](ByteView old, int64_t first) {
           const std::vector<float> values = decode_floats(from, old);
           Bytes bytes(values.size() * size_of(to));
           encode_floats(to, values, bytes);
           for (size_t i = 0; i < values.size(); ++i) {
             if (!std::isfinite(values[i]) || std::fabs(values[i]) < limits_of(to).overflow())
               continue;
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
  if (is_float(from) && from != wanted.element && wanted.element == DataType::float32) {
    return round_floats(given, wanted.element);
  }
  if (is_float(from) || is_float(wanted.element)) return;
  const int64_t growth = size_of(wanted.element) - size_of(from);
  const bool is_mask =
      from != wanted.element && (from == DataType::boolean || wanted.element == DataType::boolean);
  // NumPy lacks the 4-bit types, and uint16 codes are never meant as those of another type.
  const bool by_value =
      from != wanted.element && (from == DataType::uint16 || is_packable(wanted.element));
  if (by_value || growth < 0 || ((growth > 0 || is_mask) && !is_quantized(wanted)))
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
  const Fit fit = quantize(given, wanted);
  const std::string saturating =
      fmt::format("{} of {} are out of range and saturate", with_commas(fit.saturated),
                  with_commas(given.array.shape.product()));
  if (fit.is_hopeless()) {
    throw InputError(
        "found {} with real values from {:.4g} to {:.4g}, and {}; accepted: real values from {}, "
        "or {} "
        "codes",
        found, fit.least, fit.most, saturating, real_range(wanted), name_of(wanted.element));
  }
  return fmt::format("{} is taken as real values, and quantized to {} with {}{}", found,
                     name_of(wanted.element), how, fit.saturated == 0 ? "" : "; " + saturating);
}

}  // namespace tilesim
