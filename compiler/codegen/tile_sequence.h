#pragma once

#include "compiler/codegen/tile_instance.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {

/// The part of an operand that one tile touches.
struct OperandPart {
  Tile home;
  /// Where the body finds it: in a slot, or at home.
  Tile in_use;
  /// For each axis, from where the map starts to where the part does.
  Dims padding;
};

/// A kernel's tiles in the schedule's order, each with the addresses of its operands.
class TileSequence {
 public:
  TileSequence(const LoopNest& nest, const KernelSchedule& schedule, const Allocation& allocation,
               Address workspace);

  [[nodiscard]] int64_t size() const { return counts_.product(); }
  [[nodiscard]] TileInstance operator[](int64_t number) const;
  /// The operands are the inputs and then the outputs.
  [[nodiscard]] size_t operands() const { return tracks_.size(); }
  [[nodiscard]] OperandPart part(size_t operand, int64_t number) const;
  /// Whether it has slots, and the tile before touched another part of it.
  [[nodiscard]] bool takes_slot(size_t operand, int64_t number) const;
  /// Whether it is the last of the tiles that are reduced together.
  [[nodiscard]] bool ends_reduction(int64_t number) const {
    return (number + 1) % reduced_together_ == 0;
  }

 private:
  struct Track {
    const KernelOperand& operand;
    Tile whole;
    const TileSlots& slots;
    /// For each tile, how often the part has changed before. Empty if it has no slots.
    std::vector<int64_t> moves;
  };

  [[nodiscard]] Dims start_of(int64_t number) const;
  [[nodiscard]] Dims size_at(const Dims& start) const;
  void add_track(const KernelOperand& operand, const TileSlots& slots,
                 const Allocation& allocation);
  [[nodiscard]] OperandPart part(const Track& track, int64_t number, const Dims& start,
                                 const Dims& size) const;

  const LoopNest& nest_;
  const KernelSchedule& schedule_;
  Address workspace_;
  Dims counts_;
  int64_t reduced_together_;
  std::vector<Track> tracks_;
};

}  // namespace tilesim
