#pragma once

#include <map>
#include <memory>
#include <vector>

#include "isa/data/tile.h"
#include "isa/settings/settings.h"

namespace tilesim {

/// Where a tensor lives. The room is free again once the last copy of its home is gone.
struct Home {
  Tile tile;
  std::shared_ptr<void> lease;
};

/// Hands out the scratchpad and the arena, which is the part of external memory that holds
/// everything but constants. It must outlive the homes.
class MemoryPlan {
 public:
  /// The arena goes after the constants, whose size is known last. Until then it stands here.
  static constexpr Address kArena{int64_t{1} << 40};

  explicit MemoryPlan(const Settings::Scratchpad& scratchpad);

  Home in_memory(DataType type, const Dims& shape);
  /// On chip if that leaves operators enough room for their tiles, else in memory.
  Home anywhere(DataType type, const Dims& shape);
  [[nodiscard]] int64_t arena_bytes() const { return arena_bytes_; }

  /// The most that `stage` can give.
  [[nodiscard]] int64_t staging_room() const { return on_chip_.largest(); }
  /// Room for the tiles of one pass, which also uses `operands`. It keeps clear of what the pass
  /// before used if it can, so that loads need not wait for that pass to end.
  Address stage(int64_t bytes, std::vector<AddressRange> operands);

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

  Settings::Scratchpad scratchpad_;
  FreeList on_chip_;
  FreeList arena_;
  int64_t arena_bytes_ = 0;
  std::vector<AddressRange> recently_used_;
};

}  // namespace tilesim
