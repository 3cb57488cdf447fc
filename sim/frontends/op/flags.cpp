#include "sim/frontends/op/flags.h"

#include <algorithm>
#include <cmath>

#include "isa/base/error.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

// clang-format off
constexpr auto kFlags = std::to_array<OpFlag>({
    {"x", "VALUES|X.npy", "the input's codes or floats, in row-major order; one value fills the shape. Default: seeded random data"},
    {"x-shape", "N,...", "default: that of the values"},
    {"x-type", "TYPE", "int8, uint8, int16, int32, int64, float16 or float32. Default: the file's, else int8; but without a scale, float32 for layernorm, quantize and fake-quant"},
    {"x-scale", "S,...|none", "real = scale * (code - zero point). Default: 1. `none` makes plain integers, which int64 always is"},
    {"x-zero", "Z,...", "the zero point. Default: 0"},
    {"x-axis", "AXIS", "the axis that lists of scales and zero points go along"},
    {"w", "VALUES|W.npy", "the second operand, as --x"},
    {"w-shape", "N,...", "default: that of the values, else one that suits x"},
    {"w-type", "TYPE", "default: the file's, else x's"},
    {"w-scale", "S,...", "as --x-scale"},
    {"w-zero", "Z,...", "as --x-zero"},
    {"w-axis", "AXIS", "as --x-axis"},
    {"bias", "VALUES|B.npy", "floats; but for a depthwise convolution of codes, int32 in steps of x's scale times w's"},
    {"y-type", "TYPE", "the result's. Default: x's; int8 if x is float and y is to be quantized"},
    {"y-scale", "S,...", "as --x-scale"},
    {"y-zero", "Z,...", "as --x-zero"},
    {"y-axis", "AXIS", "as --x-axis"},
    {"axes", "AXIS,...", "the axes to work over; a negative one counts from the end. Default: -1"},
    {"epsilon", "E", "added to the variance. Default: 1e-5"},
    {"slice", "B:E:S,...", "begin:end:step for each axis from the first, as in NumPy"},
    {"stride", "ROWS,COLS", "default: 1,1"},
    {"dilation", "ROWS,COLS", "default: 1,1"},
    {"padding", "valid|same", "default: valid"},
    {"levels", "LOW,HIGH", "the lowest and the highest level. Default: -128,127"},
    {"scale-type", "TYPE", "float32 (the default) or float16, for the scales"},
    {"format", "onnx|tflite", "whose multipliers and rounding to use. Default: onnx"},
});
// clang-format on

}  // namespace

std::span<const OpFlag> op_flag_table() { return kFlags; }

std::string OpFlags::text(const std::string& name, std::string_view otherwise) const {
  return has(name) ? given.at(name) : std::string(otherwise);
}

size_t OpFlags::choice(const std::string& name, Names names, size_t otherwise) const {
  if (!has(name)) return otherwise;
  const auto found = std::ranges::find(names, text(name));
  if (found == names.end()) refuse(name, join(names));
  return found - names.begin();
}

std::vector<int64_t> OpFlags::integers(const std::string& name, std::string_view otherwise,
                                       Bounds bounds) const {
  const std::string list = text(name, otherwise);
  std::vector<int64_t> values;
  for (const std::string_view item : split(list, ',')) {
    const std::optional<int64_t> value = parse_integer(item);
    if (!value || !bounds.contains(*value)) {
      throw InputError("--{} has '{}'; accepted: integers from {} to {}", name, printable(item),
                       bounds.min, bounds.max);
    }
    values.push_back(*value);
  }
  return values;
}

int64_t OpFlags::integer(const std::string& name, std::string_view otherwise, Bounds bounds) const {
  const std::vector<int64_t> values = integers(name, otherwise, bounds);
  if (values.size() != 1) refuse(name, "one integer");
  return values[0];
}

std::vector<float> OpFlags::floats(const std::string& name, std::string_view otherwise,
                                   DataType type) const {
  const std::string list = text(name, otherwise);
  std::vector<float> values;
  for (const std::string_view item : split(list, ',')) {
    const std::optional<float> value = parse_real<float>(item);
    Bytes stored(size_of(type));
    encode_floats(type, std::array{value.value_or(0)}, stored);
    values.push_back(decode_floats(type, stored)[0]);
    if (!value || std::isfinite(*value) != std::isfinite(values.back())) {
      throw InputError("--{} has '{}'; accepted: numbers in the range of {}", name, printable(item),
                       name_of(type));
    }
  }
  return values;
}

void OpFlags::refuse(const std::string& name, std::string_view accepted) const {
  throw InputError("--{} is {}; accepted: {}", name,
                   has(name) ? "'" + printable(text(name)) + "'" : "missing", accepted);
}

}  // namespace tilesim
