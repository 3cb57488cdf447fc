#pragma once

#include <chrono>

#include "sim/explore/sweep/sweep.h"

namespace tilesim::cli {

/// A bar on standard error that appears once the work has lasted a while, and is wiped at its end.
class StudyProgress {
 public:
  StudyProgress() = default;
  StudyProgress(const StudyProgress&) = delete;
  StudyProgress& operator=(const StudyProgress&) = delete;
  ~StudyProgress();

  void show(size_t done, size_t all, std::string_view what);
  /// One that draws this bar.
  SweepListener listener();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  bool drawn_ = false;
};

}  // namespace tilesim::cli
