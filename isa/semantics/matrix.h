#pragma once

#include "isa/semantics/semantics.h"
#include "isa/timing/matrix_cost.h"

namespace tilesim {

/// The operands of the matrix unit's instructions.
struct MatrixOperands {
  explicit MatrixOperands(const Instruction& instruction);

  /// With nothing between the weights.
  [[nodiscard]] Dims dense_weight_strides() const;
  /// One element of `type` for each weight, from address 0.
  [[nodiscard]] Tile dense_weights(DataType type) const {
    return Tile::dense(Space::scratchpad, {}, type,
                       {work.channels, weights.shape[1], weights.shape[2], work.depth});
  }

  MatrixWork work;
  Tile input;  // rows, columns, channels
  /// Output channels, window rows, window columns, depth. Packed weights are a tile of bytes, and
  /// sparse ones have blocks and their bytes in place of the depth.
  Tile weights;
  Tile bias;
  /// With `mconv.scaled` both have output channels and blocks.
  Tile scales;
  Tile zeros;
};

/// The weights in dense order, with a byte for each if they are packed, and with their zeros
/// if they are sparse.
Bytes unpacked_weights(const Execution& execution, const MatrixOperands& operands);

/// Calls `visit(tap, pixel)`, in order, for the taps of the result at (`row`, `column`) that lie
/// inside the input. Both are counted row by row.
template <class Visit>
void for_each_tap(const Instruction& in, int64_t row, int64_t column, Visit visit) {
  for (int64_t ky = 0; ky < in.window[0]; ++ky) {
    const int64_t y = row * in.step[0] - in.pad[0] + ky * in.dilation[0];
    if (y < 0 || y >= in.src_shape[0]) continue;
    for (int64_t kx = 0; kx < in.window[1]; ++kx) {
      const int64_t x = column * in.step[1] - in.pad[1] + kx * in.dilation[1];
      if (x >= 0 && x < in.src_shape[1]) visit(ky * in.window[1] + kx, y * in.src_shape[1] + x);
    }
  }
}

/// Each output channel's entry: from the table if the instruction has one, else from the block.
std::vector<ChannelScale> channel_scales(const Execution& execution,
                                         const MatrixOperands& operands);

/// What an integer instruction does with its sums. It keeps what it has read for that.
struct MatrixFinish {
  MatrixFinish(const Execution& execution, const MatrixOperands& operands);

  /// Changes `sums` on their way to `result`.
  void operator()(std::span<int64_t> sums, ByteSpan result) const;

  /// Otherwise they are stored as partial sums.
  bool finishes;
  DataType type;
  Accumulator accumulator;
  Rounding rounding;
  OutputStage output;
  std::vector<ChannelScale> channels;
  std::vector<int64_t> bias;
};

/// The weights of an instruction on floats, in dense order, as they enter the array.
std::vector<float> float_weights(const Execution& execution, const MatrixOperands& operands);

void execute_float_matrix(const Execution& execution, const MatrixOperands& operands);

}  // namespace tilesim
