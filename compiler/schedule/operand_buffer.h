#pragma once

// The room that a tiling needs in the scratchpad.

#include "compiler/schedule/tiling.h"

namespace tilesim {

/// A step of the vector unit, in whole lines. Operands that lie so far apart do not collide.
inline int64_t bank_step(const Settings& settings) {
  return round_up(settings.vector.lanes, settings.scratchpad.alignment);
}
/// After so many bytes, the same bank comes round again.
inline int64_t bank_round(const Settings& settings) {
  return settings.scratchpad.banks * settings.scratchpad.alignment;
}

/// How far apart a kernel's slots lie, so that the operands of one vector step start in different
/// banks.
class BankSkew {
 public:
  BankSkew(bool skewed, const Settings& settings);

  /// Between the slots of one operand, which all start in the same bank if the kernel is skewed.
  [[nodiscard]] int64_t pitch(int64_t bytes) const {
    return is_skewed(bytes) ? round_up(bytes, wrap_) : bytes;
  }
  /// For all its slots, and the shift that makes the next operand start in other banks.
  [[nodiscard]] int64_t room(int64_t bytes, int64_t slots) const {
    return pitch(bytes) * slots + (is_skewed(bytes) ? shift_ : 0);
  }
  /// Slots from the offset `used` on, which moves past them.
  TileSlots take(int64_t& used, int64_t bytes, int64_t slots) const {
    if (bytes == 0) return {};
    return {slots, bytes, std::exchange(used, used + room(bytes, slots)), pitch(bytes)};
  }

 private:
  /// A small tile would lose more room than it gains in time.
  [[nodiscard]] bool is_skewed(int64_t bytes) const { return shift_ > 0 && bytes >= 2 * wrap_; }

  int64_t wrap_;
  int64_t shift_;
};

/// What a tiling makes of an operand that lies in memory.
class OperandBuffer {
 public:
  OperandBuffer(const LoopNest& nest, const KernelOperand& operand, int64_t alignment);

  /// Returns whether the largest tile has changed.
  bool resize(const Dims& size);

  [[nodiscard]] const KernelOperand& operand() const { return *operand_; }
  [[nodiscard]] bool follows(size_t loop) const { return follows_.at(loop); }
  /// Its axes keep the order that they have in memory, so that transfers have long runs.
  [[nodiscard]] const Dims& order() const { return order_; }
  /// The largest tile, at address 0 of the scratchpad.
  [[nodiscard]] const Tile& slot() const { return slot_; }
  [[nodiscard]] int64_t slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] int64_t transfers(const Tiling& tiling) const;
  /// The size of the average tile over that of the largest.
  [[nodiscard]] double fullness(const Dims& size) const;

 private:
  const LoopNest* nest_;
  const KernelOperand* operand_;
  int64_t alignment_;
  Dims order_;
  std::array<bool, Dims::kCapacity> follows_{};  // by loop
  Tile slot_;
  int64_t slot_bytes_ = 0;
};

/// The shape of the largest part of an operand that a tile of these sizes touches.
Dims largest_part(const KernelOperand& operand, const Dims& size);

int64_t local_bytes(const LoopNest& nest, const LocalBuffer& local, const Dims& size,
                    int64_t alignment);

}  // namespace tilesim
