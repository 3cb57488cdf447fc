#pragma once

#include <span>

#include "isa/data/tile.h"
#include "isa/settings/settings.h"

namespace tilesim {

/// The cycles that a unit needs to go through tiles of one shape together, in steps of `group`
/// elements along the last axis. A step never spans two rows. It takes `least` cycles, or as many
/// as there are lines in the bank that most of its reads, or most of its writes, fall in.
/// Operands do not share lines, and other units have ports of their own.
Cycles sweep_cycles(std::span<const Tile> reads, const Tile* write, int64_t group, Cycles least,
                    const Settings::Scratchpad& scratchpad);

}  // namespace tilesim
