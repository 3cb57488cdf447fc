#include "compiler/memory/allocation.h"

#include <numeric>

#include "compiler/kernel/buffer_uses.h"
#include "compiler/memory/buffer_arena.h"
#include "isa/base/error.h"

namespace tilesim {
namespace {

constexpr int64_t kMemoryAlignment = 64;
constexpr std::string_view kTooLarge =
    "the weights and the tensors that are live together are too large; accepted: 1 TiB";

/// A loop moves its addresses within one segment, so no buffer may lie in two.
Address within_one_segment(Address first, int64_t bytes) {
  const bool fits = first.value % kSegmentBytes + bytes <= kSegmentBytes;
  return fits ? first : Address(round_up(first.value, kSegmentBytes));
}

std::map<BufferId, size_t> preloading_groups(const Schedule& schedule) {
  std::map<BufferId, size_t> groups;
  for (size_t i = 0; i < schedule.groups.size(); ++i) {
    for (const BufferId id : schedule.groups[i].preloads) groups[id] = i;
  }
  return groups;
}

/// All but those in the arena get their addresses.
std::vector<Placement> live_ranges(const KernelModule& module, const Schedule& schedule) {
  const auto groups_before = [&](size_t kernel) -> size_t {
    return std::ranges::upper_bound(schedule.groups, kernel, {}, &Group::end) -
           schedule.groups.begin();
  };
  const std::map<BufferId, size_t> preloaded_by = preloading_groups(schedule);
  const size_t all = std::max<size_t>(schedule.groups.size(), 1);
  std::vector<Placement> placements;
  Address constants;
  for (BufferId id = 0; const BufferUse& use : buffer_uses(module)) {
    const auto& [name, storage, bytes, data] = module.buffers[id];
    const auto& [home, address] = schedule.buffers[id];
    const size_t first = groups_before(use.begin);
    const size_t end = use.is_touched() ? groups_before(use.end - 1) + 1 : first + 1;
    if (address) {
      placements.push_back({id,
                            Storage::scratchpad,
                            {*address, *address + bytes},
                            preloaded_by.contains(id) ? preloaded_by.at(id) : first,
                            end});
    }
    const bool is_shared = module.part && module.part->buffers[id].sharing != Sharing::own;
    const bool is_used = (use.is_touched() || use.is_tensor) && !is_shared;
    if (is_used && storage == Storage::constant) {
      constants = within_one_segment(constants, bytes);
      placements.push_back({id, storage, {constants, constants + bytes}, 0, all});
      constants += round_up(bytes, kMemoryAlignment);
    } else if (is_used && home == Residence::Home::memory) {
      placements.push_back({id,
                            storage,
                            {{}, Address(bytes)},
                            use.is_input ? 0 : first,
                            use.is_input || use.is_output ? all : end});
    }
    ++id;
  }
  std::ranges::stable_sort(placements, {}, &Placement::first);
  return placements;
}

/// Returns the end of the arena. No buffer lies across a seam between segments.
Address fill_arena(std::vector<Placement>& placements, Address start, const Schedule& schedule,
                   Failures& failures) {
  if (start.value >= kMaxMemoryBytes) throw InputError("{}", kTooLarge);
  BufferArena arena({start, Address(kMaxMemoryBytes)});
  for (Address seam(round_up(start.value + 1, kSegmentBytes)); seam.value < kMaxMemoryBytes;
       seam += kSegmentBytes) {
    arena.take({seam, seam + kMemoryAlignment});
  }
  std::multimap<size_t, AddressRange> taken;  // by the group at which it is free again
  Address highest = start;
  for (auto& [buffer, storage, range, first, end] : placements) {
    if (storage != Storage::memory) continue;
    if (range.size() == 0) {
      range = {start, start};
      continue;
    }
    while (!taken.empty() && taken.begin()->first <= first)
      arena.give_back(taken.extract(taken.begin()).mapped());
    const int64_t bytes = round_up(range.size(), kMemoryAlignment);
    const std::optional<AddressRange> gap = arena.best_fit(bytes, highest);
    if (!gap) {
      if (schedule.groups.empty()) throw InputError("{}", kTooLarge);
      failures.emplace(schedule.kernels[schedule.groups[first].end - 1].origin, kTooLarge);
      continue;
    }
    arena.take(taken.emplace(end, AddressRange{gap->begin, gap->begin + bytes})->second);
    range = {gap->begin, gap->begin + range.size()};
    highest = std::max(highest, gap->begin + bytes);
  }
  return highest;
}

/// The arena begins at `arena`, or after the constants.
Allocation allocate_from(Address arena, const KernelModule& module, const Schedule& schedule,
                         Failures& failures) {
  Allocation allocation{std::vector<Address>(module.buffers.size()),
                        std::vector<Address>(module.buffers.size()), live_ranges(module, schedule)};
  for (const Placement& one : allocation.placements) {
    if (one.storage == Storage::constant)
      arena = Address(round_up(one.range.end.value, kMemoryAlignment));
  }
  allocation.arena = {arena, fill_arena(allocation.placements, arena, schedule, failures)};
  for (const auto& [buffer, storage, range, first, end] : allocation.placements) {
    (storage == Storage::scratchpad ? allocation.on_chip : allocation.in_memory)[buffer] =
        range.begin;
  }
  return allocation;
}

}  // namespace

std::vector<int64_t> Allocation::memory_in_use(size_t groups) const {
  std::vector<int64_t> changes(groups + 1);
  for (const auto& [buffer, storage, range, first, end] : placements) {
    if (storage == Storage::scratchpad) continue;
    changes[first] += range.size();
    changes[std::min(end, groups)] -= range.size();
  }
  changes.pop_back();
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

Allocation allocate(const KernelModule& module, const Schedule& schedule, Failures& failures) {
  return allocate_from(Address(0), module, schedule, failures);
}

Allocation allocate(const KernelModule& part, const Schedule& schedule, const Allocation& whole,
                    Address start, Failures& failures) {
  Allocation allocation = allocate_from(start, part, schedule, failures);
  for (BufferId id = 0; const CorePart::Buffer& buffer : part.part.value().buffers) {
    if (buffer.sharing != Sharing::own) allocation.in_memory[id] = whole.in_memory[buffer.whole];
    ++id;
  }
  return allocation;
}

}  // namespace tilesim
