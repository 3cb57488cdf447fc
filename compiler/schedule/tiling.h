#pragma once

// How one kernel is cut into tiles, and which slots those pass through.

#include "compiler/kernel/module.h"

namespace tilesim {

/// A range of positions along each loop or axis.
struct Box {
  Dims start;
  Dims size;

  [[nodiscard]] bool empty() const { return size.product() == 0; }
  /// For a box of the nest's loops.
  [[nodiscard]] bool ends_reduction_of(const LoopNest& nest) const {
    return std::ranges::all_of(nest.reduction, [&](int64_t loop) {
      return start[loop] + size[loop] == nest.extents[loop];
    });
  }
};

struct Tiling {
  Dims size;          // of a tile, for each loop
  Dims order;         // of the loops, outermost first
  int64_t depth = 1;  // how many tiles are under way at once

  /// How many tiles there are along each loop, in `order`.
  [[nodiscard]] Dims counts(const Dims& extents) const {
    Dims tiles;
    for (const int64_t loop : order) tiles.push_back(ceil_div(extents[loop], size[loop]));
    return tiles;
  }
};

/// The slots that an operand's tiles take in turn, or the one slot of a local. What is used where
/// it lies, or is not needed, has none.
struct TileSlots {
  int64_t count = 0;
  int64_t bytes = 0;   // of each
  int64_t offset = 0;  // of the first, within the workspace
  int64_t pitch = 0;
  Dims strides;  // of an operand's tile in its slot
};

struct KernelSchedule {
  Tiling tiling;
  std::vector<TileSlots> operands;  // the inputs and then the outputs
  std::vector<TileSlots> locals;
};

/// Sizes to cut a loop into, falling: nearly equal parts in whole granules, then parts of a
/// granule.
inline std::vector<int64_t> sizes_for(int64_t extent, int64_t granule) {
  std::vector<int64_t> sizes = {extent};
  for (int64_t parts = 2; sizes.back() > granule; parts += std::max<int64_t>(parts / 3, 1)) {
    const int64_t size = round_up(ceil_div(extent, parts), granule);
    if (size < sizes.back()) sizes.push_back(size);
  }
  while (sizes.back() > 1) sizes.push_back(ceil_div(sizes.back(), 2));
  return sizes;
}

}  // namespace tilesim
