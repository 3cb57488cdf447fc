#pragma once

#include "compiler/schedule/cost_model.h"
#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/tiling_search.h"

namespace tilesim {

/// The room and the time of a kernel that runs alone, whose loads, arithmetic and stores overlap
/// from tile to tile.
class TilePipeline {
 public:
  TilePipeline(const Kernel& kernel, const CostModel& costs, const Settings& settings,
               TrafficPrice price);

  /// Whether any operand in memory follows any of these loops.
  [[nodiscard]] bool streams_along(const Dims& loops) const;
  /// What it takes to move each operand once.
  [[nodiscard]] CostEstimate least(bool prefetched) const;
  /// Returns the room for one tile of these sizes.
  int64_t resize(const Dims& size);
  /// With as many tiles under way as help and fit. `arithmetic` is the time of all tiles.
  TilingChoice estimate(const Dims& order, Cycles arithmetic, int64_t budget);
  /// Whether the last estimate had no room for two tiles, or to keep an operand that comes again.
  [[nodiscard]] bool is_cramped() const { return cramped_; }

 private:
  /// An operand in memory.
  struct Stream {
    OperandBuffer buffer;
    Access access;
    Route route;
    std::optional<Cycles> transfer;  // of the largest tile; worked out when first needed
    int64_t transfers = 1;
  };
  struct Traffic;

  Traffic count_traffic(int64_t tiles);
  [[nodiscard]] int64_t room(int64_t depth) const;
  /// What of the constants is loaded before anything that may have to wait.
  [[nodiscard]] Cycles early_constants() const;

  const LoopNest& nest_;
  const CostModel& costs_;
  const Settings& settings_;
  TrafficPrice price_;
  BankSkew skew_;
  IssueCycles issue_;
  std::vector<Stream> streams_;
  Tiling tiling_;
  int64_t single_ = 0;
  bool cramped_ = false;
  Cycles each_once_;
};

}  // namespace tilesim
