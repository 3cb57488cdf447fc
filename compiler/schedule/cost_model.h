#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// What a machine makes of a kernel's body, by the cost functions that the simulator uses too.
class CostModel {
 public:
  CostModel(const Kernel& kernel, const Settings& settings);

  /// About how long the arithmetic on a tile of these sizes takes.
  [[nodiscard]] Cycles compute(const Dims& size) const;
  /// How much later than that its result is there, on a pipelined unit.
  [[nodiscard]] Cycles latency() const;
  /// Tile sizes that are multiples of these waste no part of a unit.
  [[nodiscard]] const Dims& granules() const { return granules_; }
  /// A limit on the product of a tile's sizes.
  [[nodiscard]] int64_t most_positions() const;
  /// Whether one vector step reads several operands, which should then start in different banks.
  [[nodiscard]] bool skewed() const;
  /// Whether a reduction may be cut to save time, and not only to fit.
  [[nodiscard]] bool splits_freely() const;

 private:
  const Kernel& kernel_;
  const Settings& settings_;
  bool on_matrix_unit_ = false;
  Dims granules_;
};

}  // namespace tilesim
