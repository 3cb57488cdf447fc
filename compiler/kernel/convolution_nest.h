#pragma once

#include "compiler/kernel/convolution.h"

namespace tilesim {

/// The loops and operands of a convolution, on whichever unit it runs. A group has its own input
/// channels (the depth) and output channels (the filters).
struct ConvolutionNest {
  enum Loop : uint8_t { kBatch, kRow, kColumn, kGroup, kFilter, kTapRow, kTapColumn, kDepth };

  ConvolutionNest(const Convolution& conv, const Settings& settings);

  int64_t depth;
  int64_t groups;
  int64_t filters;
  /// Whether one instruction covers many groups. A depthwise convolution of one input channel is an
  /// ordinary one, whose taps can fill the array's rows.
  bool across_groups;
  bool floats;

  /// Its first scratch tile holds the partial sums. It lacks `compute`.
  Nest nest;
  // Positions among its inputs.
  size_t weights = 0;
  size_t bias = 0;
  size_t scales = 0;
  size_t input = 0;
};

}  // namespace tilesim
