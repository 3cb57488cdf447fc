#pragma once

// Pages for a browser. Each is one file that loads nothing else, and equal input gives equal bytes.

#include "sim/page/run_recorder.h"
#include "sim/report/report.h"
#include "sim/sweep/table.h"

namespace tilesim {

/// What was run, and on what, in the user's own words.
struct PageHeading {
  std::string subject;
  std::string machine;
};

std::string run_page(const PageHeading& heading, const Program& program, const Report& report,
                     const RunRecorder::Recording& recording);

std::string sweep_page(const PageHeading& heading, const SweepTable& table);

}  // namespace tilesim
