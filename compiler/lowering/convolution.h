#pragma once

#include "compiler/lowering/window.h"

namespace tilesim {

/// Any sum of products over a window and channels, with its output stage.
struct Convolution {
  Tile input;   // batch, rows, columns, channels
  Tile output;  // the same
  /// Output channels, rows, columns, input channels of a group; or, if `depthwise`, rows, columns
  /// and output channels, each of which reads one input channel.
  Tile weights;
  bool depthwise = false;
  Window window;
  std::optional<Tile> bias;
  /// One ChannelScale for each output channel. Without it the block's scale serves them all.
  std::optional<Tile> scales;
  bool weight_zeros_differ = false;
  /// Floats use none of the rest.
  MatrixBlock block;
  Rounding rounding = Rounding::even;
  Accumulator accumulator;
};

void convolve(Emission& emission, Convolution convolution);

}  // namespace tilesim
