#pragma once

#include <functional>

#include "models/interfaces/run_options.h"
#include "models/top/core_design.h"
#include "sim/io/batch.h"
#include "sim/observe/debug/inspector.h"
#include "sim/observe/report/dump.h"
#include "sim/observe/report/report.h"

namespace tilesim {

struct RunRequest {
  /// Its listeners hear the first run.
  RunOptions options;
  bool dump = false;
  /// Called before each run of the batch, with its index.
  std::function<void(int64_t)> on_run;
  /// Whether each run is watched by the sanitizer, whose findings are thrown as a Fault. If it is
  /// empty, a `Session` decides.
  std::optional<bool> sanitize;
  /// They watch the first run.
  std::vector<Inspector*> inspectors;
  /// Called after each run, in order, with the dense bytes of its outputs.
  std::function<void(std::span<const Bytes>)> on_outputs;
  /// How much of the start of each output the result holds.
  int64_t bytes_kept = INT64_MAX;
  /// With more than one, the runs after the first are made in copies of this process, which must
  /// have one thread.
  size_t processes = 1;
  /// If it is given, the runs are a sequence. It holds the bytes of the program's variables
  /// between them, and is empty before the first.
  std::vector<Bytes>* variables = nullptr;
  /// Room for the program's external memory, if the caller lends it.
  uint8_t* workspace = nullptr;
  /// The units that the core is built from.
  const CoreDesign* core = &standard_core();
  /// Whether our compiler has just made the program, which then has no races.
  bool is_compiled = false;
};

/// The report and the dump describe the first run.
struct RunResult {
  std::vector<Array> outputs;
  Report report;
  std::vector<DumpedTensor> dump;
};

/// The type and shape that each output has for the whole batch, without data.
std::vector<Array> joined_outputs(const Program& program, const Batch& batch);

/// Runs a program once for each item of the batch, each time from reset but for `variables`.
RunResult run_batch(const Program& program, const Settings& machine, const Batch& batch,
                    const RunRequest& request = {});

}  // namespace tilesim
