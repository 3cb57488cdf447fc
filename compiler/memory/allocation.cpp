#include "compiler/memory/allocation.h"

#include "compiler/memory/allocator.h"

namespace tilesim {

Allocation allocate(const KernelModule& module, const WorkspaceSizes& workspaces,
                    const Settings& settings) {
  Allocator allocator(settings);
  std::vector<AddressRange> placed(module.kernels.size());
  for (const auto [kind, index] : module.timeline) {
    if (kind == TimelineEntry::Kind::allocate) {
      allocator.allocate(module.buffers[index]);
    } else if (kind == TimelineEntry::Kind::release) {
      allocator.release(index);
    } else if (const std::optional<int64_t> bytes = workspaces[index]) {
      placed[index] = allocator.place_workspace(*bytes, module.kernels[index].nest);
    }
  }

  // The arena follows the constants. And the gap in the middle of the scratchpad is closed, so that
  // the program fits a machine with no more than it needs.
  const Address arena(allocator.constant_bytes());
  const AddressRange gap = allocator.never_used();
  const auto closed = [&](Address at) { return at >= gap.end ? at + -gap.size() : at; };
  Allocation allocation{.arena = {arena, arena + allocator.arena_bytes()}};
  for (BufferId id = 0; id < module.buffers.size(); ++id) {
    const Storage storage = module.buffers[id].storage;
    Address at = allocator.address_of(id);
    if (storage == Storage::memory) at += arena.value;
    allocation.buffers.push_back(storage == Storage::scratchpad ? closed(at) : at);
  }
  for (const AddressRange range : placed) {
    allocation.workspaces.push_back({closed(range.begin), closed(range.begin) + range.size()});
  }
  return allocation;
}

}  // namespace tilesim
