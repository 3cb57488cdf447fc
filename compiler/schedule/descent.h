#pragma once

#include "compiler/schedule/estimate.h"

namespace tilesim {

/// An estimate is rough, so a gain within 1 in 500 is not worth further tiles. The searches try
/// larger ones first.
inline bool clearly_less(Cycles a, Cycles b) { return a.count < b.count - b.count / 500; }

/// What trying one size has shown.
struct Trial {
  Cycles score = kNever;
  /// Whether it had no room for all the slots that would help, so that a smaller size may do
  /// better.
  bool cramped = true;

  void include(Trial other) { *this = other.score < score ? other : *this; }
};

/// Goes from large sizes to small ones, whose scores first fall and then rise, but not smoothly.
class Descent {
 public:
  /// Returns whether to go on.
  bool add(Trial trial) {
    if (clearly_less(trial.score, best_.score)) {
      misses_ = 0;
    } else if (!trial.cramped) {
      ++misses_;
    }
    best_.include(trial);
    return misses_ < kPatience;
  }
  [[nodiscard]] Trial best() const { return best_; }

 private:
  static constexpr int kPatience = 2;

  Trial best_;
  int misses_ = 0;
};

}  // namespace tilesim
