#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// For each kernel, the bytes of scratchpad that hold its tiles while it runs. A kernel that is not
/// tiled has none.
using WorkspaceSizes = std::vector<std::optional<int64_t>>;

/// The addresses of a whole model. External memory holds the constants, and then its arena.
struct Allocation {
  std::vector<Address> buffers;
  std::vector<AddressRange> workspaces;  // by kernel
  /// The part of external memory that all buffers but constants share.
  AddressRange arena;

  [[nodiscard]] Tile resolve(const BufferView& view) const { return view.at(buffers[view.buffer]); }
};

/// Buffers whose live ranges do not meet share addresses. The workspaces must come from a schedule
/// of this module, which has made sure that they fit.
Allocation allocate(const KernelModule& module, const WorkspaceSizes& workspaces,
                    const Settings& settings);

/// Throws a std::logic_error unless everything is aligned and within its memory, and nothing
/// overlaps what is live at the same time.
void verify(const Allocation& allocation, const KernelModule& module, const Settings& settings);

/// A table for each memory, with each buffer's addresses and the kernels that it is live for.
std::string to_text(const Allocation& allocation, const KernelModule& module);

}  // namespace tilesim
