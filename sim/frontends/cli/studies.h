#pragma once

#include <chrono>

#include "sim/explore/what_if.h"
#include "sim/frontends/cli/commands.h"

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

/// What `run` finds out beyond the run itself: the outputs' quality, and what would help.
class RunStudies {
 public:
  /// It reads the labels, so that bad ones are refused before the run.
  RunStudies(const Arguments& arguments, const Session& session);

  [[nodiscard]] bool judges_outputs() const;
  void follow(const RunResult& result);
  [[nodiscard]] std::string text() const { return text_; }
  [[nodiscard]] std::string json(const Report& report) const;

 private:
  const Arguments& arguments_;
  const Session& session_;
  QualityJudge judge_;
  std::optional<Quality> quality_;
  std::vector<WhatIf> ranking_;
  std::string text_;
};

}  // namespace tilesim::cli
