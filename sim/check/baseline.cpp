#include "sim/check/baseline.h"

#include <filesystem>

#include "isa/base/file.h"
#include "sim/check/case.h"

namespace tilesim {
namespace {

bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

BaselineFile::BaselineFile(std::string path, bool updating)
    : path_(std::move(path)), updating_(updating) {
  if (is_there(path_)) {
    baseline_ = read_baseline(path_);
  } else if (!updating) {
    throw InputError("{}: there is no such baseline; --update makes it", path_);
  }
}

void BaselineFile::consider(CheckResult& result) {
  Outcome& outcome = result.outcome;
  if (outcome.status != Status::success || outcome.report.empty()) return;
  const std::string name = relative_path(result.path, path_beside(path_, "."));
  RunCycles now = parse_report(outcome.report);
  const auto known = baseline_.cases.find(name);
  if (known == baseline_.cases.end() && !updating_) return missing_.push_back(result.path);

  covered_any_ = true;
  const bool is_new = known == baseline_.cases.end();
  const std::string change =
      is_new ? counted(now.cycles, "cycle") : change_text(known->second.cycles, now.cycles);
  outcome.summary += (outcome.summary.empty() ? "" : "; ") + change;
  if (updating_) {
    baseline_.cases[name] = std::move(now);
    return;
  }
  const RunCycles& old = known->second;
  if (100.0L * (now.cycles - old.cycles) <=
      baseline_.tolerance_percent * static_cast<Real>(old.cycles))
    return;
  outcome.status = Status::regression;
  outcome.summary = fmt::format("{}; accepted: up to +{}%", change, baseline_.tolerance_percent);
  outcome.details = what_moved(old, now);
}

std::string BaselineFile::updated_text() {
  // The baseline's folder may not be there yet, so the way out of it is worked out from its name.
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::weakly_canonical(
      std::filesystem::absolute(path_, ignored).parent_path(), ignored);
  std::erase_if(baseline_.cases, [&](const auto& entry) {
    return !is_there((folder / entry.first).lexically_normal());
  });
  return to_json(baseline_);
}

}  // namespace tilesim
