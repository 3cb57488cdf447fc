#pragma once

#include "isa/layout/tile.h"
#include "isa/timing/route.h"

namespace tilesim {

/// How long a transfer of `tile` keeps an otherwise idle memory and DMA engine from the next one,
/// to within a burst. It ends `dma.startup` and the route's latency later. The simulated time
/// comes from the bursts themselves; this is for choosing tilings.
Cycles transfer_occupancy(const Tile& tile, const Route& route, const Settings& settings);

}  // namespace tilesim
