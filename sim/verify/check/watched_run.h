#pragma once

#include "sim/runtime/session.h"
#include "sim/verify/check/annotations.h"

namespace tilesim {

/// Runs that go on past the sanitizer's findings, since wrong values, if there are any, say more.
class WatchedRuns {
 public:
  WatchedRuns(const Session& session, std::optional<bool> sanitize)
      : session_(session), sanitize_(session.sanitizes(sanitize)) {}

  /// Throws any other Fault.
  RunResult run(const Batch& batch, bool dump = false);

  /// Those of the first run that had any. Later runs are not sanitized.
  [[nodiscard]] const std::string& findings() const { return findings_; }
  /// A failure gains the explanation and the findings, and a success with findings becomes a fault.
  [[nodiscard]] Outcome with_findings(Outcome outcome,
                                      const trace::Explanation& explanation = {}) const;

 private:
  const Session& session_;
  bool sanitize_;
  std::string findings_;
  std::vector<Remark> remarks_;
};

}  // namespace tilesim
