#pragma once

#include <functional>

#include "models/run_options.h"
#include "sim/host/inputs.h"
#include "sim/inspect/inspector.h"
#include "sim/report/dump.h"
#include "sim/report/report.h"

namespace tilesim {

struct RunRequest {
  RunOptions options;
  bool dump = false;
  /// Called before each run of the batch, with its index.
  std::function<void(int64_t)> on_run;
  /// Whether each run is watched by the sanitizer. Its findings are thrown as a Fault.
  bool sanitize = false;
  /// They watch the first run.
  std::vector<Inspector*> inspectors;
};

/// The report and the dump describe the first run.
struct RunResult {
  std::vector<Array> outputs;
  Report report;
  std::vector<DumpedTensor> dump;
};

/// Runs a program once for each item of the batch, each time from reset.
RunResult run_batch(const Program& program, const Settings& machine, const Batch& batch,
                    const RunRequest& request = {});

}  // namespace tilesim
