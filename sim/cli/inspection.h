#pragma once

#include <memory>

#include "sim/cli/commands.h"
#include "sim/files/output_files.h"
#include "sim/host/run.h"
#include "sim/host/workload.h"

namespace tilesim::cli {

/// The inspectors that the flags of `run` ask for.
class Inspection {
 public:
  /// Adds them to the request. They write to `files`, or to standard output.
  Inspection(const Arguments& arguments, const Workload& workload, OutputFiles& files,
             RunRequest& request);

  /// After a fault, when nothing else is written, the log and the profile are needed most.
  void keep_traces();

 private:
  TextSink open_trace(const std::string& path);

  OutputFiles& files_;
  std::vector<std::unique_ptr<Inspector>> inspectors_;
  std::vector<std::string> traces_;
};

}  // namespace tilesim::cli
