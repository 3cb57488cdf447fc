#pragma once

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
  /// How long memory and the sequencer are busy, whether or not that is hidden.
  Cycles traffic;
  Cycles issue;
  int64_t bytes = 0;

  /// What the searches minimise. Of two schedules that are nearly as fast, it prefers the one that
  /// moves and issues less.
  [[nodiscard]] Cycles score(Cycles time_to_prefetch) const {
    return cycles - std::min(prefetchable, time_to_prefetch) + price_of(traffic) +
           Cycles(issue.count / 16);
  }
  static Cycles price_of(Cycles traffic) { return Cycles(traffic.count / 6); }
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

}  // namespace tilesim
