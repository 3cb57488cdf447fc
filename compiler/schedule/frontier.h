#pragma once

#include "compiler/schedule/planner.h"

namespace tilesim {

/// One way to reach a point between two groups.
struct PlanState {
  ScratchpadMap map;
  Cycles score;
  /// The score less all that later groups may save by what is on chip, and by prefetching.
  Cycles hope;
  Cycles idle;
  size_t previous = 0;  // among the states before `last`
  PlannedGroup last;
};

/// The ways to reach one point that are worth going on from. Each is the best in its score, its
/// hope or its free room.
class Frontier {
 public:
  explicit Frontier(int64_t capacity) : capacity_(capacity) {}

  [[nodiscard]] std::span<const PlanState> states() const { return states_; }
  [[nodiscard]] const PlanState& best() const {
    return *std::ranges::min_element(states_, {}, &PlanState::score);
  }
  /// Whether it has one that is as good in all three.
  [[nodiscard]] bool beats(const PlanState& state) const;

  void add(PlanState newcomer);
  /// Keeps a few that differ the most, and one with an empty scratchpad, from which any kernel that
  /// fits at all can go on.
  void thin_out();

 private:
  int64_t capacity_;
  std::vector<PlanState> states_;
};

}  // namespace tilesim
