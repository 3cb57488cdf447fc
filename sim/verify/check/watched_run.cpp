#include "sim/verify/check/watched_run.h"

namespace tilesim {

RunResult WatchedRuns::run(const Batch& batch, bool dump) {
  const auto run = [&](bool sanitize) {
    return session_.run(batch, {.dump = dump, .sanitize = sanitize});
  };
  try {
    return run(sanitize_ && findings_.empty());
  } catch (const Fault& fault) {
    remarks_.insert(remarks_.end(), fault.remarks().begin(), fault.remarks().end());
    if (fault.kind() != Fault::Kind::finding) throw;
    findings_ = fault.what();
  }
  return run(false);
}

Outcome WatchedRuns::with_findings(Outcome outcome, const trace::Explanation& explanation) const {
  outcome.details += explanation.details;
  if (!findings_.empty() && outcome.status != Status::success) {
    outcome.details += findings_ + '\n';
  } else if (!findings_.empty()) {
    const size_t end = findings_.find('\n');
    outcome = {Status::fault, findings_.substr(0, end), findings_.substr(end + 1) + '\n',
               outcome.report};
  }
  return annotated(std::move(outcome), session_, remarks_, explanation);
}

}  // namespace tilesim
