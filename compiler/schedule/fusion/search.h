#pragma once

#include "compiler/schedule/estimate.h"
#include "compiler/schedule/fusion/chain.h"

namespace tilesim {

/// All that a search decides about a chain.
struct FusionChoice {
  /// Axes of the chain.
  std::optional<size_t> outer;
  size_t inner = 0;
  ByLoop<int64_t> step{1, 1};
  int64_t block = 1;
  int64_t depth = 1;
  bool staged = false;

  int64_t bytes = 0;
  CostEstimate estimate;
};

/// Looks for the best way to fuse one chain, which must not grow meanwhile.
class FusionSearch {
 public:
  FusionSearch(const ScheduleContext& context, const Chain& chain);
  ~FusionSearch();
  FusionSearch(const FusionSearch&) = delete;
  FusionSearch& operator=(const FusionSearch&) = delete;

  /// The choice with the lowest score among those that fit, if any does. Those with two loops are
  /// tried only if no other is `good_enough` once its constants are prefetched.
  std::optional<FusionChoice> choose(std::span<const BufferId> resident, SearchBudget budget,
                                     Cycles good_enough);

 private:
  class Candidate;

  /// Null if the chain cannot run along these axes, or gains nothing by it.
  Candidate* candidate(std::optional<size_t> outer, size_t inner);

  const ScheduleContext& context_;
  const Chain& chain_;
  std::map<std::pair<std::optional<size_t>, size_t>, std::unique_ptr<Candidate>> candidates_;
};

/// The group that a choice stands for, and the schedules of its members.
std::pair<Fusion, std::vector<KernelSchedule>> fuse(const ScheduleContext& context, size_t first,
                                                    size_t end, const FusionChoice& choice,
                                                    std::span<const BufferId> resident);

}  // namespace tilesim
