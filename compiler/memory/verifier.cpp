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

void verify(const Allocation& allocation, const Schedule& schedule, const Settings& settings) {
  LiveRanges scratchpad(settings.scratchpad.size, settings.scratchpad.alignment);
  LiveRanges memory(allocation.arena.end.value, 1);
  const auto ranges_for = [&](const Placement& one) -> LiveRanges& {
    return one.storage == Storage::scratchpad ? scratchpad : memory;
  };
  std::multimap<size_t, const Placement*> live;  // by their ends
  auto next = allocation.placements.begin();
  for (size_t group = 0; group < std::max<size_t>(schedule.groups.size(), 1); ++group) {
    for (auto [ended, rest] = live.equal_range(group); ended != rest; ++ended) {
      ranges_for(*ended->second).remove(ended->second->range);
    }
    for (; next != allocation.placements.end() && next->first == group; ++next) {
      const Verification check{"buffer", next->buffer};
      check.that(next->storage != Storage::constant || next->range.end <= allocation.arena.begin,
                 "it is a constant within the arena");
      check.that(next->storage != Storage::memory || next->range.begin >= allocation.arena.begin,
                 "it lies among the constants");
      ranges_for(*next).verify_free(next->range, check);
      ranges_for(*next).add(next->range);
      live.emplace(next->end, &*next);
    }
    if (schedule.groups.empty()) break;
    scratchpad.verify_free(schedule.groups[group].workspace, {"the workspace of group", group});
  }
  Verification{"the allocation"}.that(next == allocation.placements.end(),
                                      "it is not of this schedule");
}

}  // namespace tilesim
