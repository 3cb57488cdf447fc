#include "compiler/kernel/memory_plan.h"

#include "isa/layout/axis_order.h"

#include "isa/base/error.h"

namespace tilesim {
namespace {

constexpr int64_t kArenaAlignment = 64;
constexpr int64_t kLargestArena = INT32_MAX;  // so that every stride and distance fits 32 bits

/// What tensors that stay on chip must leave: a quarter, and never less than the smallest tiles of
/// any operator need (a look-up table and a few lines).
int64_t room_to_leave(const Settings::Scratchpad& scratchpad) {
  return std::max(scratchpad.size / 4, 2048 + 16 * scratchpad.alignment);
}

}  // namespace

std::optional<AddressRange> MemoryPlan::FreeList::best_fit(int64_t bytes) const {
  std::optional<AddressRange> best;
  for (const auto& [begin, end] : gaps_) {
    if (end - begin >= bytes && (!best || end - begin < best->size())) best = {begin, end};
  }
  return best;
}

int64_t MemoryPlan::FreeList::largest() const {
  int64_t bytes = 0;
  for (const auto& [begin, end] : gaps_) bytes = std::max(bytes, end - begin);
  return bytes;
}

std::shared_ptr<void> MemoryPlan::FreeList::lease(AddressRange range) {
  const auto gap = gaps_.extract(std::prev(gaps_.upper_bound(range.begin)));
  if (gap.key() < range.begin) gaps_[gap.key()] = range.begin;
  if (range.end < gap.mapped()) gaps_[range.end] = gap.mapped();
  return {this, [range](FreeList* list) { list->give_back(range); }};
}

void MemoryPlan::FreeList::give_back(AddressRange range) {
  if (const auto after = gaps_.extract(range.end)) range.end = after.mapped();
  const auto next = gaps_.upper_bound(range.begin);
  if (next != gaps_.begin() && std::prev(next)->second == range.begin) {
    range.begin = std::prev(next)->first;
  }
  gaps_[range.begin] = range.end;
}

MemoryPlan::MemoryPlan(const Settings& settings)
    : scratchpad_(settings.scratchpad),
      keep_results_(settings.schedule.keep_tensors),
      bank_step_(bank_step(settings)),
      on_chip_({Address(0), Address(scratchpad_.size - scratchpad_.size % scratchpad_.alignment)}),
      arena_({kArena, kArena + kLargestArena}) {}

Home MemoryPlan::in_memory(DataType type, const Dims& shape) {
  Tile tile = Tile::dense(Space::memory, kArena, type, shape);
  if (tile.bytes() == 0) return {tile, nullptr};
  const int64_t bytes = round_up(tile.bytes(), kArenaAlignment);
  const std::optional<AddressRange> gap = arena_.best_fit(bytes);
  if (!gap) throw InputError("the tensors that are live together are too large; accepted: 2 GiB");
  tile.address = gap->begin;
  arena_bytes_ = std::max(arena_bytes_, tile.address + bytes - kArena);
  return {tile, arena_.lease({tile.address, tile.address + bytes})};
}

std::optional<Home> MemoryPlan::on_chip(DataType type, const Dims& shape) {
  Tile tile{Space::scratchpad, {}, type, shape, padded_strides(shape, type, scratchpad_.alignment)};
  const int64_t bytes = round_up(tile.extent().size(), scratchpad_.alignment);
  // Successive tensors start in different banks, so that adding two of them has no conflicts.
  const int64_t wrap = scratchpad_.banks * scratchpad_.alignment;
  const int64_t phase = placed_on_chip_ * bank_step_ % wrap;
  const int64_t slack = bytes >= 2 * wrap ? wrap : 0;
  if (const std::optional<AddressRange> gap = on_chip_.best_fit(bytes + slack); gap && bytes > 0) {
    // Towards the nearer end of the scratchpad, which keeps the free room together in the middle.
    const bool low = gap->begin.value <= scratchpad_.size - gap->end.value;
    const Address start = low ? gap->begin : gap->end + -(bytes + slack);
    tile.address = slack > 0 ? Address(round_up(start.value - phase, wrap) + phase) : start;
    Home home{tile, on_chip_.lease({start, start + bytes + slack})};
    if (on_chip_.largest() >= room_to_leave(scratchpad_)) {
      ++placed_on_chip_;
      ever_used_.push_back({tile.address, tile.address + bytes});
      return home;
    }
  }
  return std::nullopt;
}

Home MemoryPlan::anywhere(DataType type, const Dims& shape) {
  std::optional<Home> home = on_chip(type, shape);
  return home ? std::move(*home) : in_memory(type, shape);
}

Home MemoryPlan::for_result(DataType type, const Dims& shape, const Dims& order) {
  const Dims stored = in_order(shape, order);
  Home home = keep_results_ ? anywhere(type, stored) : in_memory(type, stored);
  home.tile = home.tile.permuted(inverse_order(order));
  return home;
}

std::vector<AddressRange> MemoryPlan::clear_ranges() const {
  std::vector<AddressRange> ranges;
  for (const auto& [begin, end] : on_chip_.gaps()) {
    Address next = begin;
    for (const AddressRange used : recently_used_) {
      if (!used.overlaps({next, end})) continue;
      if (next < used.begin) ranges.push_back({next, used.begin});
      next = Address(round_up(used.end.value, scratchpad_.alignment));
    }
    if (next < end) ranges.push_back({next, end});
  }
  return ranges;
}

AddressRange MemoryPlan::never_used() const {
  std::vector<AddressRange> used = ever_used_;
  std::ranges::sort(used, {}, &AddressRange::begin);
  AddressRange largest;
  Address next;
  for (const auto& [begin, end] : used) {
    if (begin - next > largest.size()) largest = {next, begin};
    next = std::max(next, end);
  }
  largest.begin += largest.size() % (scratchpad_.banks * scratchpad_.alignment);
  return largest;
}

Headroom MemoryPlan::headroom() const {
  int64_t clear = 0;
  for (const AddressRange range : clear_ranges()) clear = std::max(clear, range.size());
  return {on_chip_.largest(), clear, idle_memory_};
}

Address MemoryPlan::stage(int64_t bytes, std::vector<AddressRange> operands, Cycles idle_memory) {
  const auto overlap = [&](Address start) {
    int64_t shared = 0;
    for (const auto& [begin, end] : recently_used_) {
      shared += std::max<int64_t>(0, std::min(end, start + bytes) - std::max(begin, start));
    }
    return shared;
  };
  // The ends of the free ranges come first, since they leave the next pass the most in one piece.
  std::vector<Address> starts;
  for (const auto& [begin, end] : on_chip_.gaps()) {
    if (end - begin >= bytes) starts.insert(starts.end(), {begin, end + -bytes});
  }
  for (const AddressRange range : clear_ranges()) {
    if (range.size() >= bytes) starts.push_back(range.begin);
  }
  const Address best = *std::ranges::min_element(starts, {}, overlap);
  recently_used_ = std::move(operands);
  recently_used_.push_back(ever_used_.emplace_back(AddressRange{best, best + bytes}));
  std::ranges::sort(recently_used_, {}, &AddressRange::begin);
  idle_memory_ = idle_memory;
  return best;
}

}  // namespace tilesim
