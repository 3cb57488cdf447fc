#pragma once

// The attributes of the operators. A node holds the one type that its operator's definition names.

#include <array>
#include <limits>
#include <variant>

#include "isa/types/data_type.h"

namespace tilesim {

/// A fused activation, as limits on the real result.
struct Activation {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  friend bool operator==(Activation, Activation) = default;
};

/// How a window moves over an image.
struct Sliding {
  /// Rows, then columns.
  using Pair = std::array<int64_t, 2>;

  Pair step{1, 1};
  Pair dilation{1, 1};
  bool same_padding = false;
  /// Further padding, which stands for a real zero in a sum.
  Pair pad_before{};
  Pair pad_after{};
  /// Whether a last window may hang over the padding.
  bool ceil_mode = false;
  /// Images are batch, channels, (rows,) columns; filters are output channels, input channels, ...
  bool channels_first = false;
};

struct ConvAttributes {
  Sliding sliding;
  /// Under `SumWidth::of_bias`: whether products of int16 with no bias add up in 32 bits.
  bool int32_sums = false;
};

struct FullyConnectedAttributes {
  bool keep_dims = false;
  bool int32_sums = false;  // as in a convolution
};

struct MatMulAttributes {
  /// Whether each operand has its last two axes swapped.
  std::array<bool, 2> transposed{};
};

struct PoolAttributes {
  Sliding::Pair window{1, 1};
  Sliding sliding;
  /// Whether an average counts the padding.
  bool count_padding = false;
  /// Whether the indices of maxima count rows fastest.
  bool column_major = false;
};

/// How a resize maps an output position to a position in its input, and to the nearest one there.
struct Sampling {
  enum class Grid : uint8_t { asymmetric, half_pixel, pytorch_half_pixel, align_corners };
  enum class Nearest : uint8_t { floor, ceil, ties_down, ties_up };

  Grid grid = Grid::asymmetric;
  Nearest nearest = Nearest::floor;
  std::array<float, 2> factors{};  // 0 stands for the ratio of the sizes
  /// Whether positions are multiples of a rounded step: a float32, or 10 fraction bits where signed
  /// codes are blended. The grid alone then says which pixel is the nearest.
  bool rounded_step = false;
};

struct ResizeAttributes {
  Sampling sampling;
  bool channels_first = false;
  /// Whether a blend is one float32 sum of four corners, in place of a blend along each axis.
  bool sums_corners = false;
};

struct AddAttributes {
  /// Whether an int16 sum with powers of two for scales merely shifts its finer input.
  bool shifts_only = false;
};

/// The factor on the negative side of a rectifier.
struct AlphaAttributes {
  float alpha = 0;
};

struct HardSigmoidAttributes {
  float alpha = 0;
  float beta = 1;
};

struct GeluAttributes {
  bool approximate = false;
};

struct ReduceAttributes {
  bool keep_dims = false;
};

struct ArgExtremeAttributes {
  bool keep_dims = false;
  /// Of equal extremes.
  bool last_index = false;
};

struct SoftmaxAttributes {
  int64_t axis = -1;
  float beta = 1;
  /// Whether a row of nothing but -infinity gives zeros, and not NaN.
  bool allows_empty_rows = false;
};

/// What lies outside the band.
struct BandAttributes {
  float fill = 0;
};

struct TopKAttributes {
  int64_t axis = -1;
  int64_t count = 0;
  bool largest = true;
};

struct ScatterAttributes {
  size_t axis = 1;
  /// Of the result along that axis. What the input lacks of it holds zeros.
  int64_t length = 0;
};

/// weight = (code - zero point) * scale, with a scale for each block of input channels.
struct ScaledMatMulAttributes {
  /// Those of 4 bits are given as bytes, with two in each.
  DataType codes = DataType::int8;
  int64_t block_size = 1;
  /// Unless the zero points are an input.
  int32_t zero = 0;
};

struct NormalizationAttributes {
  /// The first of the axes that are normalised.
  int64_t axis = 0;
  float epsilon = 0;
};

struct AxisAttributes {
  int64_t axis = 0;
};

struct GatherAttributes {
  int64_t axis = 0;
  int64_t batch_axes = 0;
  /// Whether a negative index counts from the end. Otherwise it is out of range.
  bool negative_indices = false;
};

struct BlockAttributes {
  /// The side of a square of pixels that moves to or from the channels.
  int64_t block_size = 0;
};

/// What a border holds: one value, or the data reflected about its edge (`symmetric` repeats the
/// edge), its edge alone, or its other end.
enum class PadMode : uint8_t { constant, reflect, symmetric, edge, wrap };

struct PadAttributes {
  PadMode mode = PadMode::constant;
};

/// For a strided slice, with a bit for each entry of its bounds.
struct SliceMasks {
  int32_t begin = 0;  // the bound is ignored
  int32_t end = 0;
  int32_t ellipsis = 0;
  int32_t new_axis = 0;
  int32_t shrink = 0;
};

/// How scales and zero points that are inputs lie along the data.
struct QuantizeAttributes {
  int64_t axis = 0;
  /// The positions along `axis` that share a scale, or 0 if each has its own.
  int64_t block_size = 0;
};

struct FakeQuantizeAttributes {
  int64_t axis = 0;
  Bounds levels;
};

struct LstmAttributes {
  bool time_major = false;
  float cell_clip = 0;
};

/// Asking for a type that it does not hold throws std::bad_variant_access.
using Attributes =
    std::variant<std::monostate, AddAttributes, AlphaAttributes, ArgExtremeAttributes,
                 AxisAttributes, BandAttributes, BlockAttributes, ConvAttributes,
                 FakeQuantizeAttributes, FullyConnectedAttributes, GatherAttributes, GeluAttributes,
                 HardSigmoidAttributes, LstmAttributes, MatMulAttributes, NormalizationAttributes,
                 PadAttributes, PoolAttributes, QuantizeAttributes, ReduceAttributes,
                 ResizeAttributes, ScaledMatMulAttributes, ScatterAttributes, SliceMasks,
                 SoftmaxAttributes, TopKAttributes>;

/// Of a convolution or a pool.
const Sliding& sliding_of(const Attributes& attributes);
Sliding& sliding_of(Attributes& attributes);

/// False for an operator that does not work on images.
bool has_channels_first(const Attributes& attributes);

/// False for a product that has no such attribute.
bool has_int32_sums(const Attributes& attributes);

}  // namespace tilesim
