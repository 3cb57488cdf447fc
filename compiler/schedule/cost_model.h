#pragma once

#include "compiler/schedule/expression_cost.h"
#include "isa/timing/route.h"

namespace tilesim {

/// What a machine makes of a kernel's body, by the cost functions that the simulator uses too.
class CostModel {
 public:
  CostModel(const Kernel& kernel, const Settings& settings);

  /// About how long the arithmetic on a tile of these sizes takes.
  [[nodiscard]] Cycles compute(const Dims& size, OperandPlaces places) const;
  /// For a kernel that runs alone.
  [[nodiscard]] Cycles compute(const Dims& size) const { return compute(size, {resident_}); }
  /// How many different parameter blocks it reads.
  [[nodiscard]] int64_t blocks() const { return expression_ ? expression_->blocks() : 1; }
  /// About how many instructions that takes.
  [[nodiscard]] int64_t instructions(const Dims& size) const;
  /// How much of a tile's start is not in that time, since it passes under the tile before.
  [[nodiscard]] Cycles fill(const Dims& size) const;
  /// How much later than that its result is there, on a pipelined unit.
  [[nodiscard]] Cycles latency() const;
  [[nodiscard]] Unit unit() const { return on_matrix_unit_ ? Unit::matrix : Unit::vector; }
  /// Tile sizes that are multiples of these waste no part of a unit.
  [[nodiscard]] const Dims& granules() const { return granules_; }
  /// Whether an instruction can take a tile of these sizes, and an accumulator memory its sums.
  [[nodiscard]] bool takes(const Dims& size) const;
  /// Whether one vector step reads several operands, which should then start in different banks.
  [[nodiscard]] bool skewed() const;
  /// Whether a reduction may be cut to save time, and not only to fit.
  [[nodiscard]] bool splits_freely() const;

 private:
  const Kernel& kernel_;
  const Settings& settings_;
  bool on_matrix_unit_ = false;
  Dims granules_;
  uint64_t resident_ = 0;
  std::optional<ExpressionCost> expression_;
};

/// Adds up `cost(size)` over the tiles of a box, of which the last along each loop may be smaller.
template <class Cost>
Cycles sum_over_tiles(const Dims& extents, Dims size, const Cost& cost, size_t loop = 0) {
  while (loop < size.size() && size[loop] == extents[loop]) ++loop;
  if (loop == size.size()) return cost(size);
  const int64_t whole = extents[loop] / size[loop];
  const Cycles most = whole == 0 ? Cycles() : sum_over_tiles(extents, size, cost, loop + 1) * whole;
  size[loop] = extents[loop] % size[loop];
  return size[loop] == 0 ? most : most + sum_over_tiles(extents, size, cost, loop + 1);
}

inline bool outnumber_registers(int64_t blocks) { return blocks >= kParamRegisterCount; }

/// What the sequencer needs for an instruction, with those that order it or move its addresses.
struct IssueCycles {
  explicit IssueCycles(const Settings& settings);

  Cycles transfer;
  Cycles arithmetic;
  /// For a parameter block that has to be loaded again, since there are more than registers.
  Cycles reload;
};

/// How long memory is busy with a tile, or the scratchpad if that has more rows than cycles. Both
/// sides have their axes in the order of memory.
Cycles transfer_cycles(std::array<Tile, 2> memory_and_chip, const Route& route,
                       const Settings& settings);

}  // namespace tilesim
