#pragma once

// The inner loops of 8-bit tile arithmetic, once for each instruction set of the host. They work on
// dense arrays that the caller has padded to whole groups, and all give the same bits.

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/data/rescale.h"

namespace tilesim::kernels {

inline constexpr int64_t kColumnGroup = 16;
inline constexpr int64_t kRowGroup = 4;
inline constexpr int64_t kDepthGroup = 4;

/// sums[r][c] = the sum over d of inputs[r][d] * weights[c][d], modulo 2^32.
struct Product {
  const uint8_t* inputs;
  const int8_t* weights;
  int32_t* sums;
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// sums[y][x][c] = the sum over t of patch[y * row_step + x * pixel_step + taps[t] + c] *
/// weights[t][c], modulo 2^32.
struct Depthwise {
  const int16_t* patch;
  const int16_t* weights;
  int32_t* sums;
  std::span<const int64_t> taps;
  int64_t height;
  int64_t width;
  int64_t columns;
  int64_t row_step;
  int64_t pixel_step;
};

/// With v = values[r][c] + offsets[c] modulo 2^32, limited so that v * 2^lefts[c] fits 32 bits:
/// zero + clamp(round(v * 2^lefts[c] * multipliers[c] / 2^(31 + rights[c])), min, max).
/// The rounding is to the nearest; unless it is `twice`, every right shift is at least 1.
struct Rescale {
  int32_t* values;
  /// Takes the low byte of each result. If it is null, the results replace `values`.
  uint8_t* bytes;
  int64_t rows;
  int64_t columns;
  const int32_t* offsets;
  const int32_t* lefts;
  const int32_t* multipliers;
  const int32_t* rights;
  Rounding rounding;
  int32_t min;
  int32_t max;
  int32_t zero;
};

struct KernelSet {
  std::string_view name;
  void (*product)(const Product&);
  void (*depthwise)(const Depthwise&);
  void (*rescale)(const Rescale&);
};

const KernelSet& scalar_kernels();

/// Every set that this host can run, slowest first.
std::span<const KernelSet> available_kernels();

inline const KernelSet& fastest_kernels() { return available_kernels().back(); }

}  // namespace tilesim::kernels
