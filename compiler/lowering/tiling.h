#pragma once

#include "compiler/lowering/nest.h"

namespace tilesim {

struct Tiling {
  Dims size;   // of a tile, for each loop
  Dims order;  // of the loops, outermost first
  bool double_buffered = false;
  int64_t bytes = 0;  // all the scratchpad that the nest needs for itself
  Cycles cycles = kNever;
  Cycles traffic;  // how many of them keep memory busy
};

/// What a tiling makes of an operand that lies in memory.
class Staging {
 public:
  Staging(const Nest& nest, const Operand& operand, int64_t alignment);

  /// Returns whether the largest tile has changed.
  bool resize(const Dims& size);

  [[nodiscard]] const Operand& operand() const { return *operand_; }
  /// Its axes keep the order that they have in memory, so that transfers have long runs.
  [[nodiscard]] const Dims& order() const { return order_; }
  /// The largest tile, at address 0 of the scratchpad.
  [[nodiscard]] const Tile& slot() const { return slot_; }
  [[nodiscard]] int64_t slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] int64_t transfers(const Tiling& tiling) const;
  [[nodiscard]] int64_t slots(const Tiling& tiling) const {
    return tiling.double_buffered && transfers(tiling) > 1 ? 2 : 1;
  }

 private:
  const Nest* nest_;
  const Operand* operand_;
  int64_t alignment_;
  Dims order_;
  std::array<bool, Dims::kCapacity> follows_{};  // by loop
  Tile slot_;
  int64_t slot_bytes_ = 0;
};

/// How many positions of an axis a tile of the given sizes covers, before any are cut off.
int64_t span_of(const Index& index, const Dims& size);

Dims scratch_shape(const Scratch& scratch, const Dims& size);
int64_t scratch_bytes(const Nest& nest, const Scratch& scratch, const Dims& size,
                      int64_t alignment);

}  // namespace tilesim
