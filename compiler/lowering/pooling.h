#pragma once

#include "compiler/lowering/window.h"

namespace tilesim {

/// Reduces each window of an image (batch, rows, columns, channels) over the taps that lie inside
/// it, of which there must be one at least. `reduction` gives the primitive for that many taps.
void pool(Emission& emission, const Tile& output, const Tile& input, const Window& window,
          const std::function<Primitive(int64_t taps)>& reduction);

}  // namespace tilesim
