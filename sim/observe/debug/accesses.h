#pragma once

#include "isa/semantics/transfer.h"
#include "models/events.h"

namespace tilesim {

/// An operand of a job.
struct JobOperand {
  explicit JobOperand(const Tile& whole) : tile(whole), used{whole, {0}} {}

  Tile tile;
  /// The bytes that are touched: all of the tile, or those entries of a table that are selected.
  TableEntries used;

  /// Whether any are, and they all lie in a memory of that size. If they leave it, the job faults.
  [[nodiscard]] bool is_within(int64_t memory_size) const;
};

/// What a job that has started touches, apart from registers.
struct Accesses {
  /// `scratchpad` is as the job finds it.
  Accesses(const Job& job, ByteView scratchpad);

  std::vector<JobOperand> reads;
  /// Empty for a parameter load.
  std::optional<JobOperand> write;
};

}  // namespace tilesim
