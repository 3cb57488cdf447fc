#pragma once

#include <limits>

#include "isa/instructions/instruction.h"

namespace tilesim {

/// `src` with the two axes of the window after the three of the result.
inline Tile reduction_windows(const Instruction& instruction) {
  Tile tile = instruction.src_tile();
  tile.shape = tile.shape.followed_by(Dims(instruction.window));
  tile.strides = tile.strides.followed_by(Dims(instruction.window_strides));
  return tile;
}

/// What a reduction of floats starts from.
constexpr float float_identity(ReduceKind kind) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return kind == ReduceKind::sum ? 0.0F : kind == ReduceKind::max ? -kInfinity : kInfinity;
}

}  // namespace tilesim
