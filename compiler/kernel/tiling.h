#pragma once

#include "compiler/kernel/nest.h"

namespace tilesim {

struct Tiling {
  Dims size;          // of a tile, for each loop
  Dims order;         // of the loops, outermost first
  int64_t depth = 1;  // how many tiles are under way at once
  int64_t bytes = 0;  // all the scratchpad that the nest needs for itself
  Cycles cycles = kNever;
  Cycles traffic;  // how many of them keep memory busy
};

/// How far apart a nest's buffers lie in the scratchpad.
class Spacing {
 public:
  Spacing(const Nest& nest, const Settings& settings);

  /// Between the slots of one operand, which all start in the same bank if the nest is skewed.
  [[nodiscard]] int64_t pitch(int64_t bytes) const {
    return is_skewed(bytes) ? round_up(bytes, wrap_) : bytes;
  }
  /// For all its slots, and the shift that makes the next operand start in other banks.
  [[nodiscard]] int64_t room(int64_t bytes, int64_t slots) const {
    return pitch(bytes) * slots + (is_skewed(bytes) ? shift_ : 0);
  }

 private:
  /// A small tile would lose more room than it gains in time.
  [[nodiscard]] bool is_skewed(int64_t bytes) const { return shift_ > 0 && bytes >= 2 * wrap_; }

  int64_t wrap_;
  int64_t shift_;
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
    return std::min(tiling.depth, transfers(tiling));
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
