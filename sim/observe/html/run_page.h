#pragma once

#include "sim/observe/debug/line_profile.h"
#include "sim/observe/html/document.h"
#include "sim/observe/html/run_recorder.h"
#include "sim/observe/report/report.h"

namespace tilesim {

/// Watches a run, and then makes its page. The program must outlive it.
class RunPage {
 public:
  RunPage(const Program& program, const Settings& machine);

  void add_inspectors(std::vector<Inspector*>& inspectors);
  /// `json` is the JSON report, with any studies. The run is the first of a sequence of `steps`.
  [[nodiscard]] std::string text(const PageHeading& heading, const Report& report,
                                 const std::string& json, int64_t steps) const;

 private:
  const Program& program_;
  PerCore<RunRecorder> recorders_;
  std::optional<LineProfile> lines_;  // if the program has its text
};

}  // namespace tilesim
