#include "sim/verify/check/suite.h"

#include <filesystem>
#include <set>

#include "sim/runtime/processes.h"
#include "sim/verify/check/case.h"
#include "sim/verify/check/json_reading.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

/// "cases/abs" for "./cases/abs/". A ".." stays, since it may follow a link.
fs::path tidy(const fs::path& path) {
  fs::path kept;
  for (const fs::path& part : path) {
    if (!part.empty() && part != ".") kept /= part;
  }
  return kept.empty() ? "." : kept;
}

/// It follows links, but enters no folder twice.
void add_cases(const fs::path& folder, std::set<fs::path>& entered,
               std::vector<std::string>& cases) {
  if (!entered.insert(fs::canonical(folder)).second) return;
  const std::set<fs::directory_entry> entries(fs::directory_iterator(folder),
                                              fs::directory_iterator{});
  if (is_case(folder) || looks_like_a_case(folder)) cases.push_back(tidy(folder));
  for (const fs::directory_entry& entry : entries) {
    if (std::error_code ignored; entry.is_directory(ignored)) {
      add_cases(entry.path(), entered, cases);
    }
  }
}

std::vector<std::string> checks_at(const fs::path& path, bool whole_folders) {
  if (!fs::exists(path)) throw InputError("{}: there is no such file or folder", path.string());
  if (path.filename() == kCaseFile) return {tidy(path.parent_path())};
  if (whole_folders || !fs::is_directory(path) || is_checkpoint(path)) return {tidy(path)};
  std::set<fs::path> entered;
  std::vector<std::string> cases;
  add_cases(path, entered, cases);
  if (cases.empty()) {
    throw InputError(
        "{}: found no case; accepted: folders with a {} or ONNX test data, a model, or tensors "
        "with --against",
        path.string(), kCaseFile);
  }
  return cases;
}

std::vector<std::string> folders_to_save_in(const Suite& suite) {
  std::set<std::string> taken;
  std::vector<std::string> folders;
  for (const fs::path path : suite.paths) {
    const std::string stem = path.stem().string().starts_with('.') ? "case" : path.stem().string();
    std::string name = stem;
    for (int n = 2; !taken.insert(name).second; ++n) name = fmt::format("{}-{}", stem, n);
    folders.push_back(fs::path(suite.save_under) / name);
  }
  return folders;
}

/// For the way from one process to another. No text holds a NUL.
std::string packed(const Outcome& outcome) {
  std::string text = fmt::format("{1}{0}{2}{0}{3}{0}{4}", '\0', static_cast<int>(outcome.status),
                                 outcome.summary, outcome.details, outcome.report);
  for (const auto& [file, line, message] : outcome.findings) {
    text += fmt::format("{0}{1}{0}{2}{0}{3}", '\0', file, line, message);
  }
  return text;
}

Outcome unpacked(const ProcessResult& process) {
  if (!process.failure.empty()) {
    return {Status::own_bug, "its process ended with " + process.failure};
  }
  const std::vector<std::string_view> parts = pieces(process.output, '\0');
  const auto text = [&](size_t i) { return std::string(parts.at(i)); };
  const auto number = [&](size_t i) { return parse_integer(parts.at(i)).value(); };
  Outcome outcome{static_cast<Status>(number(0)), text(1), text(2), text(3)};
  for (size_t i = 4; i < parts.size(); i += 3) {
    outcome.findings.push_back({text(i), number(i + 1), text(i + 2)});
  }
  return outcome;
}

}  // namespace

std::vector<std::string> find_checks(std::span<const std::string> paths, bool whole_folders) {
  std::vector<std::string> all;
  std::set<fs::path> found;
  try {
    for (const std::string& path : paths) {
      for (std::string& one : checks_at(path, whole_folders)) {
        if (found.insert(fs::canonical(one)).second) all.push_back(std::move(one));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError("{}: cannot read it: {}", error.path1().string(), error.code().message());
  }
  return all;
}

std::vector<CheckResult> Suite::run() const {
  const std::vector<std::string> save_to = folders_to_save_in(*this);
  const auto work = [&](size_t i) {
    try {
      return packed(check(paths[i], save_to[i]));
    } catch (const std::exception& error) {
      return packed(outcome_of(error));
    }
  };
  std::vector<CheckResult> results;
  std::map<size_t, CheckResult> early;
  run_in_processes(paths.size(), processes, work, [&](size_t i, const ProcessResult& process) {
    early[i] = {paths[i], unpacked(process), process.seconds};
    while (early.contains(results.size())) {
      on_result(results.emplace_back(std::move(early.extract(results.size()).mapped())));
    }
    on_progress(results.size() + early.size());
  });
  return results;
}

std::string_view kind_of(Status status) {
  switch (status) {
    case Status::success: return "ok";
    case Status::mismatch: return "values";
    case Status::regression: return "cycles";
    case Status::bad_input: return "input";
    case Status::fault: return "fault";
    default: return "bug";
  }
}

std::string to_json(std::span<const CheckResult> results) {
  json::Json checks = json::Json::array();
  int64_t passed = 0;
  for (const auto& [path, outcome, seconds] : results) {
    json::Json findings = json::Json::array();
    for (const auto& [file, line, message] : outcome.findings) {
      findings.push_back(
          {{"file", file}, {"line", line > 0 ? json::Json(line) : nullptr}, {"message", message}});
    }
    passed += outcome.status == Status::success ? 1 : 0;
    checks.push_back(
        {{"path", path},
         {"passed", outcome.status == Status::success},
         {"status", kind_of(outcome.status)},
         {"summary", outcome.summary},
         {"cycles",
          outcome.report.empty() ? nullptr : json::Json::parse(outcome.report).at("cycles")},
         {"findings", findings},
         {"details", outcome.details}});
  }
  return json::text_of({{"schema", 1},
                        {"checks", checks},
                        {"passed", passed},
                        {"failed", std::ssize(results) - passed}},
                       2) +
         '\n';
}

Status gravest(std::span<const CheckResult> results) {
  using enum Status;
  for (const Status status : {own_bug, mismatch, fault, bad_input, regression}) {
    const auto has_it = [=](const CheckResult& result) { return result.outcome.status == status; };
    if (std::ranges::any_of(results, has_it)) return status;
  }
  return success;
}

}  // namespace tilesim
