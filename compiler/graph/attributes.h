#pragma once

#include <array>
#include <limits>

#include "isa/types/data_type.h"

namespace tilesim {

/// A fused activation, as limits on the real result.
struct Activation {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  friend bool operator==(Activation, Activation) = default;
};

/// For a strided slice, with a bit for each entry of its bounds.
struct SliceMasks {
  int32_t begin = 0;  // the bound is ignored
  int32_t end = 0;
  int32_t ellipsis = 0;
  int32_t new_axis = 0;
  int32_t shrink = 0;
};

/// How a resize maps an output position to a position in its input, and to the nearest one there.
struct Sampling {
  enum class Grid : uint8_t { asymmetric, half_pixel, pytorch_half_pixel, align_corners };
  enum class Nearest : uint8_t { floor, ceil, ties_down, ties_up };

  Grid grid = Grid::asymmetric;
  Nearest nearest = Nearest::floor;
  std::array<float, 2> factors{};  // 0 stands for the ratio of the sizes
};

/// What a border holds: one value, or the data reflected about its edge (`symmetric` repeats the
/// edge), its edge alone, or its other end.
enum class PadMode : uint8_t { constant, reflect, symmetric, edge, wrap };

/// Each operator reads the members that apply to it. Pairs are rows, then columns.
struct Attributes {
  using Pair = std::array<int64_t, 2>;

  Pair window{1, 1};
  Pair step{1, 1};
  Pair dilation{1, 1};
  bool same_padding = false;
  /// Further padding, which stands for a real zero in a sum.
  Pair pad_before{};
  Pair pad_after{};
  /// Whether a last window may hang over the padding, and whether an average counts the padding.
  bool ceil_mode = false;
  bool count_padding = false;
  /// Images are batch, channels, (rows,) columns; filters are output channels, input channels, ...
  bool channels_first = false;

  Activation activation;
  /// Whether TFLite sums products of int16 in 32 bits where there is no bias to give the width.
  bool int32_sums = false;
  bool keep_dims = false;
  float beta = 1;
  float alpha = 0;
  float epsilon = 0;
  int64_t axis = 0;
  int64_t batch_axes = 0;
  /// The positions along `axis` that share a scale, or the side of a square that moves to depth.
  int64_t block_size = 0;
  Bounds levels;
  /// Whether each operand of a matrix product has its last two axes swapped.
  std::array<bool, 2> transposed{};
  bool approximate = false;
  /// Whether an int16 sum with powers of two for scales merely shifts its finer input.
  bool shifts_only = false;
  /// Of equal extremes; and whether a pool's indices count rows fastest.
  bool last_index = false;
  bool column_major = false;
  bool time_major = false;
  float cell_clip = 0;
  PadMode pad_mode = PadMode::constant;
  SliceMasks masks;
  Sampling sampling;
};

}  // namespace tilesim
