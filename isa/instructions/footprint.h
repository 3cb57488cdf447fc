#pragma once

#include <vector>

#include "isa/base/limits.h"
#include "isa/instructions/instruction.h"

namespace tilesim {

/// The bytes that an instruction reads and writes. Each writes exactly one tile.
struct Footprint {
  Tile write;
  std::vector<Tile> reads;
};

Footprint unary_footprint(const Instruction& instruction);
Footprint binary_footprint(const Instruction& instruction);

/// The partial sums of an instruction with `start` and `finish` flags: dense, shaped like `dst`.
Tile partial_sums(const Instruction& instruction);

/// Adds the partial sums to what is read unless the instruction starts them, and writes them
/// unless it finishes them.
Footprint accumulating_footprint(const Instruction& instruction, std::vector<Tile> reads);

/// Faults if a tile in the scratchpad leaves it, or is larger than any instruction may touch.
void check_footprint(const Footprint& footprint, int64_t scratchpad_size);

}  // namespace tilesim
