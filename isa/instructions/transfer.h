#pragma once

#include "isa/data/tile.h"
#include "isa/settings/settings.h"

namespace tilesim {

/// How long a transfer of `tile` keeps an otherwise idle memory and DMA engine from the next one,
/// to within a burst. It ends `dma.startup + memory.latency` later than that. The simulated time
/// comes from the bursts themselves; this is for choosing tilings.
Cycles transfer_occupancy(const Tile& tile, const Settings& settings);

}  // namespace tilesim
