#pragma once

// How each kernel of a module is cut into tiles, and which buffers those pass through.

#include "compiler/memory/allocation.h"

namespace tilesim {

struct Tiling {
  Dims size;          // of a tile, for each loop
  Dims order;         // of the loops, outermost first
  int64_t depth = 1;  // how many tiles are under way at once

  /// How many tiles there are along each loop, in `order`.
  [[nodiscard]] Dims counts(const LoopNest& nest) const;
};

/// The slots that an operand's tiles take in turn, or the one slot of a local. What is used where
/// it lies, or is not needed, has none.
struct TileSlots {
  int64_t count = 0;
  int64_t bytes = 0;   // of each
  int64_t offset = 0;  // of the first, within the kernel's workspace
  int64_t pitch = 0;
  Dims strides;  // of an operand's tile in its slot
};

/// What the kernels so far leave to the next one.
struct ScratchpadBudget {
  /// The largest free range of the scratchpad, and the largest that the kernel before did not use.
  int64_t bytes = 0;
  int64_t clear_bytes = 0;
  /// How long that kernel leaves memory idle. Constants can load into a clear range meanwhile.
  Cycles idle_memory;
};

struct TilingEstimate {
  Cycles cycles;
  Cycles traffic;  // how many of them keep memory busy
};

struct KernelSchedule {
  Tiling tiling;
  /// One for each entry of the nest's lists.
  std::vector<TileSlots> inputs;
  std::vector<TileSlots> outputs;
  std::vector<TileSlots> locals;
  /// The bytes that hold all the slots. Nothing if the kernel is not tiled.
  std::optional<int64_t> workspace;

  /// What the choice was made from.
  ScratchpadBudget budget;
  TilingEstimate estimate;
};

struct Schedule {
  std::vector<KernelSchedule> kernels;

  [[nodiscard]] WorkspaceSizes workspace_sizes() const;
};

/// Tiles each kernel within the room that it will find. If one does not fit, its node is added to
/// `failures`, and the schedule is of no further use.
Schedule schedule_kernels(const KernelModule& module, const Settings& settings, Failures& failures);

/// Throws a std::logic_error unless the tiles cover each loop and keep the order of each reduction,
/// and every tile has a slot that holds it, apart from the others and within the budget.
void verify(const Schedule& schedule, const KernelModule& module);

/// Each kernel's tile loops and slots, and where its other operands live.
std::string to_text(const Schedule& schedule, const KernelModule& module);

}  // namespace tilesim
