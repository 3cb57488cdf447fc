#pragma once

#include <memory>

#include "sim/explore/run_studies.h"
#include "sim/frontends/cli/commands.h"
#include "sim/io/output_files.h"
#include "sim/runtime/session.h"

namespace tilesim::cli {

/// The inspectors that the flags of `run` ask for.
class Inspection {
 public:
  /// Adds them to the request. They write to `files`, or to standard output.
  Inspection(const Arguments& arguments, const Session& session, OutputFiles& files,
             RunRequest& request, int64_t steps = 1);

  /// Writes what needs the report: the page, and the end of the profile.
  void finish(const Report& report, const RunStudies& studies) const;
  /// After a fault, when nothing else is written, the log, profile and trace are needed most.
  void keep_traces();

 private:
  void add_profile(const Arguments& arguments, const Session& session);
  void add_page(const Arguments& arguments, const Session& session, RunRequest& request,
                int64_t steps);
  TextSink open_trace(const std::string& path, const ResultKind& kind);

  OutputFiles& files_;
  std::vector<std::unique_ptr<Inspector>> inspectors_;
  std::vector<std::string> traces_;
  std::vector<std::function<void(const Report&, const RunStudies&)>> endings_;
};

}  // namespace tilesim::cli
