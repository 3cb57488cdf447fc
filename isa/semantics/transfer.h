#pragma once

#include "isa/layout/tile.h"

namespace tilesim {

/// What a `load.indexed` reads from memory: `entry` once for each offset, moved by it.
struct TableEntries {
  Tile entry;
  std::vector<int64_t> offsets;
};

/// The entries that `indices`, in the scratchpad, select along the first axis of `table`. Faults if
/// one is out of range.
TableEntries select_entries(const Tile& table, const Tile& indices, ByteView scratchpad);

/// Copies `entry` once for each offset, moved by it. They must all lie within `memory`.
void gather(const Tile& entry, std::span<const int64_t> offsets, ByteView memory, ByteSpan dense);

}  // namespace tilesim
