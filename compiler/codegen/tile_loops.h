#pragma once

#include "compiler/codegen/tile_sequence.h"
#include "compiler/memory/allocation.h"

namespace tilesim {

/// Emits tile loops as a software pipeline: the loads of a tile come `depth` tiles before its
/// arithmetic and stores, so that no full queue holds them back. A tile loop stays a loop, unrolled
/// until its slots come round.
void emit_tiles(InstructionSelector& selector, const Kernel& kernel, const TileSequence& tiles);

/// All the tiles of a kernel that runs alone.
void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace);

/// Adds what the body of one tile depends on.
void add_body(TileSignature& signature, const Kernel& kernel, const TileSequence& tiles,
              int64_t number);
TileSignature transfer_signature(const Tile& a, const Tile& b);

}  // namespace tilesim
