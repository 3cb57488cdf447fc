#pragma once

#include "compiler/codegen/tile_instance.h"
#include "compiler/schedule/tiling.h"

namespace tilesim {

/// The part of an operand that one tile touches.
struct OperandPart {
  Tile home;
  /// Where the body finds it: in a slot, or at home.
  Tile in_use;
  /// For each axis, from where the map starts to where the part does.
  Dims padding;
};

OperandPart part_of(const KernelOperand& operand, const Tile& whole, const Box& box);

/// The tiles within a box of a kernel's loops, in the schedule's order, each with the addresses of
/// its operands.
class TileSequence {
 public:
  /// `wholes` says where each operand lies. One on chip need only be there as far as the box
  /// touches it.
  TileSequence(const LoopNest& nest, const KernelSchedule& schedule, const Box& box,
               std::span<const Tile> wholes, Address workspace);

  [[nodiscard]] const Tiling& tiling() const { return schedule_.tiling; }
  [[nodiscard]] const Dims& counts() const { return counts_; }
  [[nodiscard]] int64_t size() const { return counts_.product(); }
  [[nodiscard]] TileInstance operator[](int64_t number) const;
  /// The operands are the inputs and then the outputs.
  [[nodiscard]] size_t operands() const { return tracks_.size(); }
  [[nodiscard]] OperandPart part(size_t operand, int64_t number) const;
  [[nodiscard]] bool has_slots(size_t operand) const { return !tracks_[operand].moves.empty(); }
  /// Whether it has slots, and the tile before touched another part of it.
  [[nodiscard]] bool takes_slot(size_t operand, int64_t number) const;
  /// Whether it is the last of the tiles that are reduced together.
  [[nodiscard]] bool ends_reduction(int64_t number) const {
    return box_of(number).ends_reduction_of(nest_);
  }

 private:
  struct Track {
    const KernelOperand& operand;
    Tile whole;
    const TileSlots& slots;
    /// For each tile, how often the part has changed before. Empty if it has no slots.
    std::vector<int64_t> moves;
  };

  [[nodiscard]] Box box_of(int64_t number) const;
  void add_track(const KernelOperand& operand, const Tile& whole, const TileSlots& slots);
  [[nodiscard]] OperandPart part(const Track& track, int64_t number, const Box& tile) const;

  const LoopNest& nest_;
  const KernelSchedule& schedule_;
  Box box_;
  Address workspace_;
  Dims counts_;
  std::vector<Track> tracks_;
};

}  // namespace tilesim
