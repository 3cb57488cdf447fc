#include "sim/check/baseline.h"
#include "sim/check/case.h"
#include "sim/cli/commands.h"
#include "sim/cli/log.h"
#include "sim/cli/progress.h"
#include "sim/files/output_files.h"
#include "sim/host/processes.h"

namespace tilesim::cli {
namespace {

std::string_view word_for(Status status) {
  switch (status) {
    case Status::success: return "ok";
    case Status::mismatch: return "FAIL";
    case Status::regression: return "SLOW";
    default: return "ERROR";
  }
}

std::string lines_for(const CheckResult& result, bool with_figures) {
  const auto& [status, summary, details, report] = result.outcome;
  std::string text = fmt::format("{:<6}{}{}{}\n", word_for(status), printable(result.path),
                                 summary.empty() ? "" : ": ", summary);
  if (status == Status::success && !with_figures) return text;
  for (const std::string_view line : pieces(details, '\n')) {
    if (!line.empty()) text += fmt::format("      {}\n", line);
  }
  return text;
}

std::vector<std::string> files_of_check(const std::string& path) {
  try {
    const Case stored = read_case(path);
    std::vector<std::string> paths = stored.inputs;
    paths.insert(paths.end(), stored.outputs.begin(), stored.outputs.end());
    paths.insert(paths.end(), {stored.model, stored.against.value_or(""),
                               fmt::format("{}/{}", path, kCaseFile)});
    return paths;
  } catch (const InputError&) {  // it is a file, or a case whose check has said what is wrong
    return {path, fmt::format("{}/{}", path, kCaseFile)};
  }
}

void write_files(const Arguments& arguments, std::span<const CheckResult> results,
                 std::optional<BaselineFile>& baseline) {
  std::vector<std::string> read = arguments.machine.files();
  for (const std::string& input : arguments.inputs) {
    read.insert(read.end(), {input, input.substr(input.find('=') + 1)});
  }
  for (const CheckResult& result : results) {
    std::ranges::copy(files_of_check(result.path), std::back_inserter(read));
  }
  if (arguments.against) read.push_back(*arguments.against);
  const bool updates = arguments.update && gravest(results) == Status::success;
  if (baseline && !updates) read.push_back(*arguments.baseline);

  OutputFiles files(read);
  if (arguments.junit) files.add(*arguments.junit, bytes_of(to_junit(results)));
  if (updates) files.add(*arguments.baseline, bytes_of(baseline->updated_text()));
  files.commit();
  if (arguments.update && !updates) {
    log(Level::warning, "the baseline is not updated, since a check failed");
  }
}

}  // namespace

size_t processes_of(const Arguments& arguments) {
  if (!arguments.processes) return usable_processors();
  constexpr int64_t kMost = 512;  // each takes a file descriptor
  const std::optional<int64_t> count = parse_integer(*arguments.processes);
  if (!count || *count < 1 || *count > kMost) {
    throw InputError("-j is '{}'; accepted: 1 to {}", printable(*arguments.processes), kMost);
  }
  return *count;
}

void check(const Arguments& arguments) {
  if (arguments.update && !arguments.baseline) throw InputError("--update needs --baseline FILE");
  if (arguments.junit == "-" || arguments.baseline == "-" || arguments.output == "-") {
    throw InputError("--junit, --baseline or -o is '-'; accepted: a path");
  }
  (void)
      arguments.machine.applied_to();  // so that a bad setting is one error, not one for each case
  const CheckOptions options{arguments.machine,
                             arguments.inputs,
                             arguments.against,
                             arguments.inspecting.sanitize,
                             arguments.baseline.has_value(),
                             note};
  Suite suite{find_checks(arguments.operands, /*whole_folders=*/arguments.against.has_value()),
              [&](const std::string& path, const std::string& save_to) {
                return check_path(path, options, save_to);
              },
              arguments.output.value_or("tilesim-failures"), processes_of(arguments)};
  std::optional<BaselineFile> baseline;
  if (arguments.baseline) baseline.emplace(*arguments.baseline, arguments.update);

  const size_t count = suite.paths.size();
  const bool shows_bar = ProgressBar::wanted() && count > 1;
  suite.on_result = [&](CheckResult& result) {
    if (baseline) baseline->consider(result);
    if (shows_bar) wipe_bar();
    if (result.outcome.status == Status::success && !shows(Level::note)) return;
    print(lines_for(result, count == 1 || shows(Level::debug)));
  };
  suite.on_progress = [&](size_t ended) {
    if (shows_bar && ended < count) {
      draw_bar(100 * ended / count, fmt::format("{} of {} checks", ended, count));
    }
  };
  const std::vector<CheckResult> results = suite.run();
  const auto failed = std::ranges::count_if(
      results, [](const CheckResult& result) { return result.outcome.status != Status::success; });
  print(fmt::format("{} passed, {} failed\n", count - failed, failed));

  if (baseline && failed == 0 && !baseline->covered_any()) {
    throw InputError("{}: it has none of these checks; --update adds those that run a program",
                     *arguments.baseline);
  }
  for (const std::string& path : baseline ? baseline->missing() : std::vector<std::string>()) {
    log(Level::warning,
        fmt::format("{} is not in the baseline; --update adds it", printable(path)));
  }
  write_files(arguments, results, baseline);
  if (failed > 0) {
    throw Failure(gravest(results), fmt::format("{} of {} did not pass", failed,
                                                counted(std::ssize(results), "check")));
  }
}

void record(const Arguments& arguments) {
  if (arguments.output == "-") throw InputError("-o is '-'; accepted: a folder");
  if (record_case(*arguments.output, arguments.file, arguments.machine, arguments.inputs, note)) {
    log(Level::note, kRandomInputs);
  }
}

void diff(const Arguments& arguments) {
  print(diff_files(arguments.operands.at(0), arguments.operands.at(1)));
}

}  // namespace tilesim::cli
