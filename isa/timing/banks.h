#pragma once

#include <span>

#include "isa/config/settings.h"
#include "isa/layout/tile.h"

namespace tilesim {

/// What a unit takes of a tile at once: `elements` along the last axis, of each of `rows` rows.
struct Pace {
  int64_t elements;
  int64_t rows = 1;
  Cycles cycles{1};

  /// Through a tile of this shape, if no bank holds the unit up.
  [[nodiscard]] Cycles time_for(const Dims& shape) const;
};

/// The cycles that a unit needs to go through tiles of one shape together. A step takes the pace's
/// cycles, or as many as there are lines in the bank that most of its reads, or most of its writes,
/// fall in. A source in the destination's section counts among the writes too. Operands do not
/// share lines, and other units have ports of their own.
Cycles sweep_cycles(std::span<const Tile> reads, const Tile* write, const Pace& pace,
                    const Settings::Scratchpad& scratchpad);

}  // namespace tilesim
