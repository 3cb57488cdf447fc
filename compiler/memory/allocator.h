#pragma once

#include "compiler/kernel/module.h"
#include "compiler/memory/buffer_arena.h"

namespace tilesim {

/// A step of the vector unit, in whole lines. Operands that lie so far apart do not collide.
inline int64_t bank_step(const Settings& settings) {
  return round_up(settings.vector.lanes, settings.scratchpad.alignment);
}

/// Places buffers and workspaces in the order of a module's timeline. It is deterministic, so the
/// scheduler can run one of its own to learn what room each kernel will find.
class Allocator {
 public:
  explicit Allocator(const Settings& settings);

  /// For each buffer in turn. One in the scratchpad must fit. Throws an InputError if external
  /// memory has no room.
  void allocate(const VirtualBuffer& buffer);
  void release(BufferId id);
  /// Room for the tiles of one kernel, which must fit. It keeps clear of what the kernel before
  /// used if it can, so that loads need not wait for that.
  AddressRange place_workspace(int64_t bytes, const LoopNest& nest);

  /// The largest free range of the scratchpad, and the largest that the last kernel did not use.
  [[nodiscard]] int64_t largest_free() const { return scratchpad_.largest(); }
  [[nodiscard]] int64_t largest_clear() const;
  /// What `largest_free` would be with a further buffer. Nothing if that does not fit.
  [[nodiscard]] std::optional<int64_t> largest_free_after(int64_t bytes) const;

  /// For a buffer in memory that is no constant, it counts from the start of the arena.
  [[nodiscard]] Address address_of(BufferId id) const { return placements_[id].address; }
  [[nodiscard]] int64_t constant_bytes() const { return constant_bytes_; }
  [[nodiscard]] int64_t arena_bytes() const { return arena_bytes_; }
  /// The largest range of the scratchpad that nothing has used, cut to whole rounds of the banks.
  [[nodiscard]] AddressRange never_used() const;

 private:
  struct Placement {
    Storage storage;
    Address address;
    AddressRange taken;  // with any slack around the buffer
  };

  Placement place_constant(int64_t bytes);
  Placement place_in_memory(int64_t bytes);
  Placement place_on_chip(int64_t bytes);
  [[nodiscard]] std::optional<Placement> find_on_chip(int64_t bytes) const;
  /// The free ranges that the last kernel did not use.
  [[nodiscard]] std::vector<AddressRange> clear_ranges() const;

  Settings::Scratchpad geometry_;
  int64_t bank_step_;
  BufferArena scratchpad_;
  BufferArena memory_;
  std::vector<Placement> placements_;
  int64_t placed_on_chip_ = 0;
  int64_t constant_bytes_ = 0;
  int64_t arena_bytes_ = 0;
  std::vector<AddressRange> recently_used_;  // sorted
  std::vector<AddressRange> ever_used_;
};

}  // namespace tilesim
