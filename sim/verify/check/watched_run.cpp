#include "sim/verify/check/watched_run.h"

namespace tilesim {

RunResult WatchedRuns::run(const Batch& batch, bool dump) {
  const auto run = [&](bool sanitize) {
    return session_.run(batch, {.dump = dump, .sanitize = sanitize});
  };
  try {
    return run(sanitize_ && findings_.empty());
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::finding) throw;
    findings_ = fault.what();
  }
  return run(false);
}

Outcome WatchedRuns::with_findings(Outcome outcome) const {
  if (findings_.empty()) return outcome;
  if (outcome.status != Status::success) {
    outcome.details += findings_ + '\n';
    return outcome;
  }
  const size_t end = findings_.find('\n');
  return {Status::fault, findings_.substr(0, end), findings_.substr(end + 1) + '\n',
          outcome.report};
}

}  // namespace tilesim
