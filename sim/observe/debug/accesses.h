#pragma once

#include "isa/semantics/transfer.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// An operand of an instruction.
struct OperandAccess {
  explicit OperandAccess(const Tile& whole) : tile(whole), used{whole, {0}} {}

  Tile tile;
  /// The bytes that are touched: all of the tile, or those entries of a table that are selected.
  TableEntries used;

  /// Whether any are, and they all lie in a memory of that size. If they leave it, the instruction
  /// faults.
  [[nodiscard]] bool is_within(int64_t memory_size) const;
};

/// What an instruction that has started touches, apart from registers.
struct Accesses {
  /// `scratchpad` is as the instruction finds it.
  Accesses(const DynamicInstruction& inst, ByteView scratchpad);

  std::vector<OperandAccess> reads;
  /// Empty for a parameter load.
  std::optional<OperandAccess> write;
};

}  // namespace tilesim
