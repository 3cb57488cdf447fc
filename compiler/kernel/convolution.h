#pragma once

#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// Float weights that lie in memory as codes: weight = (code - zero) * scale, rounded to the
/// input's type.
struct Widening {
  /// How many input channels share a scale.
  int64_t block;
  /// Both have output channels and blocks.
  BufferView scales;
  std::optional<BufferView> zeros;
  /// Without `zeros`.
  int32_t zero = 0;
};

/// How products are summed, and what becomes of each sum. Floats use only the bias and `widening`.
struct Summation {
  std::optional<BufferView> bias;
  /// One ChannelScale for each output channel. Without it the block's scale serves them all.
  std::optional<BufferView> scales;
  bool weight_zeros_differ = false;
  MatrixBlock block;
  Rounding rounding = Rounding::even;
  Accumulator accumulator;
  std::optional<Widening> widening;
};

/// Any sum of products over a window and channels. If there are none, only the bias is left.
struct Convolution {
  BufferView input;   // batch, rows, columns, adjacent channels
  BufferView output;  // the same
  /// Output channels, rows, columns, input channels of a group, with the batch in front if each
  /// image has its own. Or, if `depthwise`: rows, columns and output channels, each of which reads
  /// one input channel.
  BufferView weights;
  bool depthwise = false;
  /// The type of weights that are given as bytes, with two input channels in each, and no groups.
  /// Constants of 4 bits are packed unless they are given so.
  std::optional<DataType> packed;
  Window window;
  Summation sum;
};

void convolve(KernelBuilder& builder, Convolution conv);

/// A window of one tap reads only every step-th pixel, and can take its pixels in any shape. With
/// `join_rows` this puts them in one row where strides allow, so that a tile may have any number.
void simplify_pointwise(LoopNest& nest, ContractionBody& body, bool join_rows);

}  // namespace tilesim
