#pragma once

#include <memory>

#include "sim/frontends/cli/commands.h"
#include "sim/io/output_files.h"
#include "sim/runtime/session.h"

namespace tilesim::cli {

/// The inspectors that the flags of `run` ask for.
class Inspection {
 public:
  /// Adds them to the request. They write to `files`, or to standard output.
  Inspection(const Arguments& arguments, const Session& session, OutputFiles& files,
             RunRequest& request);

  /// After the run, if one was asked for.
  void write_page(const Report& report) const;
  /// After a fault, when nothing else is written, the log, profile and trace are needed most.
  void keep_traces();

 private:
  TextSink open_trace(const std::string& path, const ResultKind& kind);

  OutputFiles& files_;
  std::vector<std::unique_ptr<Inspector>> inspectors_;
  std::vector<std::string> traces_;
  std::function<void(const Report&)> write_page_;
};

}  // namespace tilesim::cli
