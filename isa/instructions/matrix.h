#pragma once

#include "isa/instructions/behaviour.h"

namespace tilesim {

/// What the array's time depends on. A depthwise result has a `depth` of 1.
struct MatrixWork {
  int64_t pixels;
  int64_t channels;
  int64_t taps;
  int64_t depth;
  bool depthwise;
};

Cost matrix_cost(const MatrixWork& work, const Settings& settings);

/// The operands of `mconv` and `mdepthwise`.
struct MatrixOperands {
  explicit MatrixOperands(const Instruction& instruction);

  MatrixWork work;
  Tile input;    // rows, columns, channels
  Tile weights;  // output channels, window rows, window columns, depth
  Tile bias;
  Tile scales;
};

/// Each output channel's entry: from the table if the instruction has one, else from the block.
std::vector<ChannelScale> channel_scales(const Execution& execution,
                                         const MatrixOperands& operands);

/// The 8-bit path on the SIMD kernels. Returns false, having written nothing, if it does not apply.
bool try_fast_matrix(const Execution& execution, const MatrixOperands& operands);

}  // namespace tilesim
