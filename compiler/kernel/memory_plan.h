#pragma once

#include <map>
#include <memory>
#include <vector>

#include "isa/config/settings.h"
#include "isa/layout/tile.h"

namespace tilesim {

/// Where a tensor lives. The room is free again once the last copy of its home is gone.
struct Home {
  Tile tile;
  std::shared_ptr<void> lease;
};

/// A step of the vector unit, in whole lines. Operands that lie so far apart do not collide.
inline int64_t bank_step(const Settings& settings) {
  return round_up(settings.vector.lanes, settings.scratchpad.alignment);
}

/// What the passes so far leave to the next one.
struct Headroom {
  /// The largest free range of the scratchpad, and the largest that the pass before did not use.
  int64_t bytes;
  int64_t clear_bytes;
  /// How long that pass leaves memory idle. Constants can load into a clear range meanwhile.
  Cycles idle_memory;
};

/// Hands out the scratchpad and the arena, which is the part of external memory that holds
/// everything but constants. It must outlive the homes.
class MemoryPlan {
 public:
  /// The arena goes after the constants, whose size is known last. Until then it stands here.
  static constexpr Address kArena{int64_t{1} << 40};

  explicit MemoryPlan(const Settings& settings);

  static bool is_constant(const Tile& tile) {
    return tile.space == Space::memory && tile.address < kArena;
  }

  Home in_memory(DataType type, const Dims& shape);
  /// Nothing unless that leaves operators enough room for their tiles.
  std::optional<Home> on_chip(DataType type, const Dims& shape);
  /// On chip if there is room, else in memory.
  Home anywhere(DataType type, const Dims& shape);
  /// For what one operator leaves to others. The axes lie in `order`, outermost first.
  Home for_result(DataType type, const Dims& shape, const Dims& order);

  [[nodiscard]] int64_t arena_bytes() const { return arena_bytes_; }

  /// The largest range of the scratchpad that nothing has used, cut to whole rounds of the banks.
  [[nodiscard]] AddressRange never_used() const;

  [[nodiscard]] Headroom headroom() const;
  /// Room for the tiles of one pass, which also uses `operands` and leaves memory idle for so long.
  /// It keeps clear of what the pass before used if it can, so that loads need not wait for that.
  Address stage(int64_t bytes, std::vector<AddressRange> operands, Cycles idle_memory);

 private:
  class FreeList {
   public:
    explicit FreeList(AddressRange all) : gaps_{{all.begin, all.end}} {}

    /// The smallest gap that has room.
    [[nodiscard]] std::optional<AddressRange> best_fit(int64_t bytes) const;
    [[nodiscard]] int64_t largest() const;
    [[nodiscard]] const std::map<Address, Address>& gaps() const { return gaps_; }
    /// The range must be free, and is so again when the lease ends.
    std::shared_ptr<void> lease(AddressRange range);

   private:
    void give_back(AddressRange range);

    std::map<Address, Address> gaps_;
  };

  /// The free ranges that the pass before did not use.
  [[nodiscard]] std::vector<AddressRange> clear_ranges() const;

  Settings::Scratchpad scratchpad_;
  bool keep_results_;
  int64_t bank_step_;
  int64_t placed_on_chip_ = 0;
  FreeList on_chip_;
  FreeList arena_;
  int64_t arena_bytes_ = 0;
  std::vector<AddressRange> recently_used_;  // sorted
  Cycles idle_memory_;
  std::vector<AddressRange> ever_used_;
};

}  // namespace tilesim
