#pragma once

#include "compiler/lowering/nest.h"

namespace tilesim {

struct Tiling {
  Dims size;   // of a tile, for each loop
  Dims order;  // of the loops, outermost first
  bool double_buffered = false;
};

/// What a tiling makes of an operand that lies in memory.
struct Staging {
  Staging(const Nest& nest, const Operand& operand, const Tiling& tiling, int64_t alignment);

  Dims shape;  // of its largest tile
  Dims strides;
  int64_t slot_bytes = 0;
  int64_t slots = 1;
  int64_t transfers = 1;
};

/// How many positions of an axis a tile of the given sizes covers, before any are cut off.
int64_t span_of(const Index& index, const Dims& size);

Dims scratch_shape(const Scratch& scratch, const Dims& size);
int64_t scratch_bytes(const Nest& nest, const Scratch& scratch, const Dims& size,
                      int64_t alignment);

/// All the scratchpad that a nest needs for itself.
int64_t staging_bytes(const Nest& nest, const Tiling& tiling, int64_t alignment);

/// The tiling that fits `room` with the fewest estimated cycles.
Tiling choose_tiling(const Nest& nest, int64_t room, const Settings& settings);

}  // namespace tilesim
