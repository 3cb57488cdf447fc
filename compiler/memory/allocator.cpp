#include "compiler/memory/allocator.h"

#include "isa/base/error.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace {

constexpr int64_t kMemoryAlignment = 64;
constexpr int64_t kLargestArena = INT32_MAX;  // so that every stride and distance fits 32 bits

}  // namespace

Allocator::Allocator(const Settings& settings)
    : geometry_(settings.scratchpad),
      bank_step_(bank_step(settings)),
      scratchpad_({Address(0), Address(geometry_.size - geometry_.size % geometry_.alignment)}),
      memory_({Address(0), Address(kLargestArena)}) {}

void Allocator::allocate(const VirtualBuffer& buffer) {
  placements_.push_back(buffer.storage == Storage::constant ? place_constant(buffer.bytes)
                        : buffer.storage == Storage::memory ? place_in_memory(buffer.bytes)
                                                            : place_on_chip(buffer.bytes));
}

void Allocator::release(BufferId id) {
  const auto& [storage, address, taken] = placements_[id];
  if (taken.size() > 0) (storage == Storage::scratchpad ? scratchpad_ : memory_).give_back(taken);
}

Allocator::Placement Allocator::place_constant(int64_t bytes) {
  const Address address(constant_bytes_);
  if (bytes > kAddressSpace - address.value) {
    throw InputError("{} bytes at {:#x} do not fit the memory, which has {}", bytes, address.value,
                     kAddressSpace);
  }
  constant_bytes_ += round_up(bytes, kMemoryAlignment);
  return {Storage::constant, address};
}

Allocator::Placement Allocator::place_in_memory(int64_t bytes) {
  if (bytes == 0) return {Storage::memory};
  bytes = round_up(bytes, kMemoryAlignment);
  const std::optional<AddressRange> gap = memory_.best_fit(bytes);
  if (!gap) throw InputError("the tensors that are live together are too large; accepted: 2 GiB");
  const AddressRange range{gap->begin, gap->begin + bytes};
  memory_.take(range);
  arena_bytes_ = std::max(arena_bytes_, range.end.value);
  return {Storage::memory, range.begin, range};
}

std::optional<Allocator::Placement> Allocator::find_on_chip(int64_t bytes) const {
  bytes = round_up(bytes, geometry_.alignment);
  // Successive tensors start in different banks, so that adding two of them has no conflicts.
  const int64_t wrap = geometry_.banks * geometry_.alignment;
  const int64_t phase = placed_on_chip_ * bank_step_ % wrap;
  const int64_t slack = bytes >= 2 * wrap ? wrap : 0;
  const std::optional<AddressRange> gap = scratchpad_.best_fit(bytes + slack);
  if (!gap) return std::nullopt;
  // Towards the nearer end of the scratchpad, which keeps the free room together in the middle.
  const bool low = gap->begin.value <= geometry_.size - gap->end.value;
  const Address start = low ? gap->begin : gap->end + -(bytes + slack);
  const Address address = slack > 0 ? Address(round_up(start.value - phase, wrap) + phase) : start;
  return Placement{Storage::scratchpad, address, {start, start + bytes + slack}};
}

Allocator::Placement Allocator::place_on_chip(int64_t bytes) {
  const Placement found = find_on_chip(bytes).value();
  scratchpad_.take(found.taken);
  ++placed_on_chip_;
  ever_used_.push_back({found.address, found.address + round_up(bytes, geometry_.alignment)});
  return found;
}

std::optional<int64_t> Allocator::largest_free_after(int64_t bytes) const {
  const std::optional<Placement> found = find_on_chip(bytes);
  if (!found) return std::nullopt;
  return scratchpad_.largest(found->taken);
}

std::vector<AddressRange> Allocator::clear_ranges() const {
  std::vector<AddressRange> ranges;
  for (const auto& [begin, end] : scratchpad_.gaps()) {
    Address next = begin;
    for (const AddressRange used : recently_used_) {
      if (!used.overlaps({next, end})) continue;
      if (next < used.begin) ranges.push_back({next, used.begin});
      next = Address(round_up(used.end.value, geometry_.alignment));
    }
    if (next < end) ranges.push_back({next, end});
  }
  return ranges;
}

int64_t Allocator::largest_clear() const {
  int64_t bytes = 0;
  for (const AddressRange range : clear_ranges()) bytes = std::max(bytes, range.size());
  return bytes;
}

AddressRange Allocator::place_workspace(int64_t bytes, const LoopNest& nest) {
  const auto overlap = [&](Address start) {
    int64_t shared = 0;
    for (const auto& [begin, end] : recently_used_) {
      shared += std::max<int64_t>(0, std::min(end, start + bytes) - std::max(begin, start));
    }
    return shared;
  };
  // The ends of the free ranges come first, since they leave the next kernel the most in one piece.
  std::vector<Address> starts;
  for (const auto& [begin, end] : scratchpad_.gaps()) {
    if (end - begin >= bytes) starts.insert(starts.end(), {begin, end + -bytes});
  }
  for (const AddressRange range : clear_ranges()) {
    if (range.size() >= bytes) starts.push_back(range.begin);
  }
  const Address best = *std::ranges::min_element(starts, {}, overlap);

  recently_used_.clear();
  const auto note_use = [&](const KernelOperand& operand) {
    const BufferView& view = operand.view;
    if (view.on_chip()) recently_used_.push_back(view.at(address_of(view.buffer)).extent());
  };
  std::ranges::for_each(nest.inputs, note_use);
  std::ranges::for_each(nest.outputs, note_use);
  recently_used_.push_back(ever_used_.emplace_back(AddressRange{best, best + bytes}));
  std::ranges::sort(recently_used_, {}, &AddressRange::begin);
  return ever_used_.back();
}

AddressRange Allocator::never_used() const {
  std::vector<AddressRange> used = ever_used_;
  std::ranges::sort(used, {}, &AddressRange::begin);
  AddressRange largest;
  Address next;
  for (const auto& [begin, end] : used) {
    if (begin - next > largest.size()) largest = {next, begin};
    next = std::max(next, end);
  }
  largest.begin += largest.size() % (geometry_.banks * geometry_.alignment);
  return largest;
}

}  // namespace tilesim
