#pragma once

#include "isa/instructions/footprint.h"
#include "isa/timing/banks.h"
#include "isa/timing/cost.h"

namespace tilesim {

/// How long the lanes need for a step of this instruction's class.
int64_t step_cycles(const Instruction& instruction, const Settings::Vector& unit);

/// For rows of `columns` elements of `type`, and steps that take the lanes `cycles`.
Pace vector_pace(int64_t columns, DataType type, int64_t cycles, const Settings& settings);

/// An instruction's work on elements of `type` in rows of `shape`, without bank conflicts.
Cycles vector_cycles(const Instruction& instruction, const Dims& shape, DataType type,
                     const Settings& settings);

/// For real tiles of one shape: at the rate of the widest type, and with bank conflicts.
Cost vector_cost(std::span<const Tile> reads, const Tile* write, int64_t step_cycles,
                 const Settings& settings);

Cost elementwise_cost(const Instruction& instruction, const Footprint& tiles,
                      const Settings& settings);

/// The cost of an instruction that reads each source once for every element that it writes.
template <Footprint (*kFootprint)(const Instruction&)>
Cost elementwise_cost(const Instruction& instruction, const Settings& settings) {
  return elementwise_cost(instruction, kFootprint(instruction), settings);
}

}  // namespace tilesim
