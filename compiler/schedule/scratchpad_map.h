#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// What lies in the scratchpad between two groups. Buffers go to either end, next to others that
/// outlive them, so that the free room stays in one piece whatever the size.
class ScratchpadMap {
 public:
  struct Resident {
    BufferId buffer;
    AddressRange range;
    size_t end;  // the kernel at which it is no longer needed
  };
  /// Addresses that are `offset` past a multiple of `period`.
  struct Phase {
    int64_t period;
    int64_t offset = 0;
  };

  explicit ScratchpadMap(int64_t bytes) : end_(bytes) {}

  /// By address.
  [[nodiscard]] std::span<const Resident> residents() const { return residents_; }
  [[nodiscard]] bool holds(BufferId buffer) const {
    return std::ranges::count(residents_, buffer, &Resident::buffer) > 0;
  }
  /// The largest free range, and the largest that the last group did not use.
  [[nodiscard]] int64_t largest_free() const;
  [[nodiscard]] int64_t largest_clear() const;

  /// Nothing if there is no room.
  std::optional<Resident> place(BufferId buffer, int64_t bytes, size_t end, Phase phase);
  /// Ends a group at kernel `end`, and returns the place of its workspace, which must fit. That
  /// keeps clear of what the group before used if it can, so that loads need not wait.
  AddressRange run_group(int64_t bytes, size_t end, Phase phase);

 private:
  [[nodiscard]] size_t gaps() const { return residents_.size() + 1; }
  [[nodiscard]] AddressRange gap(size_t index) const;
  /// Calls `visit` with each free range that the last group did not use.
  template <class Visit>
  void for_each_clear(Visit visit) const;

  Address end_;
  std::vector<Resident> residents_;
  std::vector<AddressRange> recent_;  // sorted, and free by now
};

}  // namespace tilesim
