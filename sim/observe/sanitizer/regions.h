#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// The bytes of one declaration.
struct Region {
  enum class Kind : uint8_t { input, output, tensor, buffer, constant, block };

  Kind kind;
  std::string_view name;
  Space space;
  AddressRange range;
  /// The operator that a buffer belongs to, or that writes a tensor.
  std::optional<size_t> owner;
  /// If only one core has it.
  std::optional<size_t> core;

  /// "buffer 'tile'"
  [[nodiscard]] std::string title() const;
};

std::vector<Region> declared_regions(const Program& program, int64_t alignment);

/// Which declaration a tile belongs to. A compiler gives the same room to many in turn, so that
/// depends on the operator that asks.
class Regions {
 public:
  /// Those that one core has.
  Regions(const Program& program, int64_t alignment, size_t core);
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;

  struct Home {
    /// The one that holds the tile, or else one that it leaves. There may be neither.
    const Region* region = nullptr;
    bool strays = false;
  };

  /// Fused operators share their room, so the first of them owns it for all.
  [[nodiscard]] size_t owner_for(size_t op) const { return owners_[op]; }
  /// Nothing strays in a memory where nothing is declared.
  [[nodiscard]] Home home_of(const Tile& tile, size_t op, bool writes) const;

 private:
  /// Regions by their first address.
  class Index {
   public:
    /// They come in that order.
    void add(const Region& region);
    [[nodiscard]] bool empty() const { return regions_.empty(); }
    /// Of those that begin by `range.begin` and reach `range.end`, the likeliest to be in use.
    [[nodiscard]] const Region* around(AddressRange range, size_t op) const;

   private:
    std::vector<const Region*> regions_;
    std::vector<Address> reach_;  // the highest end so far
  };

  struct Memory {
    Index all;
    Index shared;
    std::vector<Index> by_owner;
  };

  std::vector<size_t> owners_;
  std::vector<Region> regions_;
  std::array<Memory, kSpaceNames.size()> memories_;
};

}  // namespace tilesim
