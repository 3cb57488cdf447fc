#pragma once

#include "isa/instructions/behaviour.h"

namespace tilesim {

/// The vector unit's cycles on elements of `type` in rows of `shape`, without bank conflicts.
Cycles vector_cycles(const Dims& shape, DataType type, const Settings& settings);

/// For real tiles of one shape: at the rate of the widest type, and with bank conflicts. The
/// lanes need `operation_cycles` for each element.
Cost vector_cost(std::span<const Tile> reads, const Tile* write, const Settings& settings,
                 int64_t operation_cycles = 1);

/// The cost of an instruction that reads each source once for every element that it writes.
template <Footprint (*kFootprint)(const Instruction&)>
Cost elementwise_cost(const Instruction& instruction, const Settings& settings) {
  const Footprint tiles = kFootprint(instruction);
  return vector_cost(tiles.reads, &tiles.write, settings);
}

}  // namespace tilesim
