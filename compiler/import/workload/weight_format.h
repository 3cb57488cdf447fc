#pragma once

// What `--weights` can make of a workload's matrices.

#include <optional>
#include <span>

#include "isa/types/tensor.h"

namespace tilesim::workload {

struct WeightFormat {
  std::string_view name;
  DataType element;
  /// Without one, the elements are the weights themselves. Unsigned codes also have zero points.
  std::optional<DataType> scale;
  /// How many input channels share a scale, or 0 for all of them.
  int64_t block = 0;

  [[nodiscard]] bool has_zeros() const { return scale && bounds_of(element).min == 0; }
  [[nodiscard]] int64_t block_for(int64_t depth) const { return block == 0 ? depth : block; }
};

inline constexpr auto kWeightFormats = std::to_array<WeightFormat>({
    {"float32", DataType::float32},
    {"float16", DataType::float16},
    {"bfloat16", DataType::bfloat16},
    {"float8e4m3fn", DataType::float8e4m3fn, DataType::float32},
    {"float8e5m2", DataType::float8e5m2, DataType::float32},
    {"int8", DataType::int8, DataType::float16},
    {"int4", DataType::int4, DataType::float16, 32},
    {"uint4", DataType::uint4, DataType::float16, 32},
    {"mxfp4", DataType::float4e2m1, DataType::float8e8m0, 32},
});

/// Throws an InputError for an unknown name.
const WeightFormat& weight_format(std::string_view name);

struct QuantizedRows {
  /// Those of 4 bits are packed.
  Bytes codes;
  Bytes scales;
  Bytes zeros;
};

/// Adds one output channel, each weight rounded to the nearest code. Throws an InputError if a
/// weight or a scale is not finite.
void quantize_row(const WeightFormat& format, std::span<const float> weights, QuantizedRows& rows);

}  // namespace tilesim::workload
