#pragma once

#include <algorithm>

#include "isa/base/units.h"

namespace tilesim {

/// What a group of kernels is expected to cost.
struct CostEstimate {
  /// If nothing overlaps the groups around it.
  Cycles cycles;
  /// How many of them it saves if its first constants load under the group before.
  Cycles prefetchable;
  /// How long memory is free towards its end, for the constants of the next.
  Cycles idle;
  /// How long memory is busy, whether or not that is hidden.
  Cycles traffic;
  int64_t bytes = 0;
  /// What its traffic and its instructions count for, so that of two schedules that are nearly as
  /// fast, the one that moves and issues less is chosen.
  Cycles toll;

  /// What the searches minimize.
  [[nodiscard]] Cycles score(Cycles time_to_prefetch) const {
    return cycles - std::min(prefetchable, time_to_prefetch) + toll;
  }
};

/// What a search may use.
struct SearchBudget {
  int64_t bytes = 0;
  /// Whether to count on the first constants having been prefetched.
  bool prefetched = false;

  [[nodiscard]] Cycles score(const CostEstimate& estimate) const {
    return estimate.score(prefetched ? kNever : Cycles(0));
  }
};

/// `cycles` times a factor that need not be whole.
inline Cycles scaled(Cycles cycles, double factor) {
  return Cycles(static_cast<int64_t>(static_cast<double>(cycles.count) * factor));
}
inline double ratio(int64_t a, int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

/// What a cycle of memory's time counts for, in cycles of the run.
struct TrafficPrice {
  /// At a higher price, a larger scratchpad often buys its saving of bytes with over 1 % more
  /// cycles.
  double rate = 1.0 / 4;

  [[nodiscard]] Cycles toll(Cycles traffic, Cycles issue = {}) const {
    return scaled(traffic, rate) + Cycles(issue.count / 16);
  }
};

}  // namespace tilesim
