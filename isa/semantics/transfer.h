#pragma once

#include "isa/layout/tile.h"

namespace tilesim {

/// What an indexed transfer touches in memory: `entry` once for each offset, moved by it.
struct TableEntries {
  Tile entry;
  std::vector<int64_t> offsets;

  [[nodiscard]] Tile at(size_t i) const {
    Tile moved = entry;
    moved.address += offsets[i];
    return moved;
  }
};

/// The entries that `indices`, in the scratchpad, select along the first axis of `table`. Faults if
/// one is out of range.
TableEntries select_entries(const Tile& table, const Tile& indices, ByteView scratchpad);

/// Copies `entry` once for each offset, moved by it. They must all lie within `memory`.
void gather(const Tile& entry, std::span<const int64_t> offsets, ByteView memory, ByteSpan dense);
void scatter(const Tile& entry, std::span<const int64_t> offsets, ByteView dense, ByteSpan memory);

}  // namespace tilesim
