#include "compiler/kernel/verification.h"
#include "compiler/memory/allocation.h"

namespace tilesim {
namespace {

/// What is live in one memory.
class LiveRanges {
 public:
  LiveRanges(int64_t size, int64_t alignment) : size_(size), alignment_(alignment) {}

  void verify_free(AddressRange range, const Verification& check) const {
    check.that(range.within(size_), "it does not fit its memory");
    check.that(range.begin.value % alignment_ == 0, "it is not aligned");
    const auto next = begins_.upper_bound(range.begin);
    check.that(range.size() == 0 || next == begins_.end() || next->second >= range.end,
               "it overlaps a buffer that is live");
  }
  void add(AddressRange range) {
    if (range.size() > 0) begins_[range.end] = range.begin;
  }
  void remove(AddressRange range) {
    if (range.size() > 0) begins_.erase(range.end);
  }

 private:
  int64_t size_;
  int64_t alignment_;
  std::map<Address, Address> begins_;  // by end
};

}  // namespace

void verify(const Allocation& allocation, const KernelModule& module, const Settings& settings) {
  Verification{"the allocation"}.that(allocation.buffers.size() == module.buffers.size() &&
                                          allocation.workspaces.size() == module.kernels.size(),
                                      "it is not of this module");
  LiveRanges scratchpad(settings.scratchpad.size, settings.scratchpad.alignment);
  LiveRanges memory(allocation.arena.end.value, 1);
  for (const auto [kind, index] : module.timeline) {
    if (kind == TimelineEntry::Kind::run) {
      scratchpad.verify_free(allocation.workspaces[index], {"the workspace of kernel", index});
      continue;
    }
    const VirtualBuffer& buffer = module.buffers[index];
    const AddressRange range{allocation.buffers[index], allocation.buffers[index] + buffer.bytes};
    LiveRanges& live = buffer.storage == Storage::scratchpad ? scratchpad : memory;
    if (kind == TimelineEntry::Kind::release) {
      live.remove(range);
      continue;
    }
    const Verification check{"buffer", index};
    // A constant is there from the start, so no earlier buffer may have had its bytes.
    check.that(buffer.storage != Storage::constant || range.end <= allocation.arena.begin,
               "it is a constant within the arena");
    check.that(buffer.storage != Storage::memory || range.begin >= allocation.arena.begin,
               "it lies among the constants");
    live.verify_free(range, check);
    live.add(range);
  }
}

}  // namespace tilesim
