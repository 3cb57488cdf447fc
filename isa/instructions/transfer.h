#pragma once

#include "isa/data/tile.h"
#include "isa/settings/route.h"

namespace tilesim {

/// How long a transfer of `tile` keeps an otherwise idle memory and DMA engine from the next one,
/// to within a burst. It ends `dma.startup` and the route's latency later. The simulated time
/// comes from the bursts themselves; this is for choosing tilings.
Cycles transfer_occupancy(const Tile& tile, const Route& route, const Settings& settings);

/// What a `load.indexed` reads from memory: `entry` once for each offset, moved by it.
struct TableEntries {
  Tile entry;
  std::vector<int64_t> offsets;
};

/// The entries that `indices`, in the scratchpad, select along the first axis of `table`. Faults if
/// one is out of range.
TableEntries select_entries(const Tile& table, const Tile& indices, ByteView scratchpad);

/// Copies the entries, which must lie within `memory`, one after another.
void gather(const TableEntries& entries, ByteView memory, ByteSpan dense);

}  // namespace tilesim
