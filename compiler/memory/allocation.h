#pragma once

#include "compiler/schedule/schedule.h"

namespace tilesim {

/// A buffer's room in one memory, and the groups from `first` up to `end` during which it has that.
struct Placement {
  BufferId buffer;
  Storage storage;
  AddressRange range;
  size_t first;
  size_t end;
};

/// The addresses of a whole model. External memory holds the constants, and then its arena.
struct Allocation {
  /// By buffer. Each means something only where the buffer has a placement.
  std::vector<Address> in_memory;
  std::vector<Address> on_chip;
  std::vector<Placement> placements;
  /// The part of external memory that all buffers but constants share.
  AddressRange arena;

  [[nodiscard]] Tile resolve(const BufferView& view) const {
    return view.at((view.on_chip() ? on_chip : in_memory)[view.buffer]);
  }
  /// For each of so many groups, the bytes of external memory that are in use while it runs.
  [[nodiscard]] std::vector<int64_t> memory_in_use(size_t groups) const;
};

/// Places what the schedule leaves in external memory. Buffers whose live ranges do not meet share
/// addresses. If there is no room for one, its node is added to `failures`.
Allocation allocate(const KernelModule& module, const Schedule& schedule, Failures& failures);

/// The same for one core's module, whose arena begins at `start`. What it shares has the addresses
/// of `whole`.
Allocation allocate(const KernelModule& part, const Schedule& schedule, const Allocation& whole,
                    Address start, Failures& failures);

/// Throws a std::logic_error unless everything is aligned and within its memory, and nothing
/// overlaps what is live at the same time.
void verify(const Allocation& allocation, const Schedule& schedule, const Settings& settings);

/// A table for each memory, with each buffer's addresses and the groups that it is live for.
std::string to_text(const Allocation& allocation, const Schedule& schedule,
                    const KernelModule& module);

}  // namespace tilesim
