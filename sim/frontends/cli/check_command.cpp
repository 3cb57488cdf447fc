#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/progress.h"
#include "sim/io/output_files.h"
#include "sim/runtime/processes.h"
#include "sim/verify/check/baseline.h"
#include "sim/verify/check/new_case.h"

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
  const auto& [status, summary, details, report, findings] = result.outcome;
  std::string text = fmt::format("{:<6}{}{}{}\n", word_for(status), printable(result.path),
                                 summary.empty() ? "" : ": ", summary);
  if (status == Status::success && !with_figures) return text;
  for (const std::string_view line : pieces(details, '\n')) {
    if (!line.empty()) text += fmt::format("      {}\n", line);
  }
  // Editors and CI services look for these at the start of a line.
  for (const Annotation& finding : findings) text += finding.text() + '\n';
  return text;
}

CheckOptions checking_of(const Arguments& arguments) {
  return with_runs({.machine = arguments.machine,
                    .inputs = arguments.inputs,
                    .against = arguments.against,
                    .sanitize = arguments.sanitize,
                    .importing = arguments.importing,
                    .checks_cycles = arguments.baseline.has_value(),
                    .notify = note},
                   arguments.runs, arguments.seed);
}

std::vector<CheckResult> run_and_print(Suite suite, std::optional<BaselineFile>& baseline,
                                       const TextSink& show) {
  const size_t count = suite.paths.size();
  const bool shows_bar = ProgressBar::wanted() && count > 1;
  suite.on_result = [&](CheckResult& result) {
    if (baseline) baseline->consider(result);
    if (shows_bar) wipe_bar();
    if (result.outcome.status == Status::success && !shows(Level::note)) return;
    show(lines_for(result, count == 1 || shows(Level::debug)));
  };
  suite.on_progress = [&](size_t ended) {
    if (shows_bar && ended < count) {
      draw_bar(100 * ended / count, fmt::format("{} of {} checks", ended, count));
    }
  };
  std::vector<CheckResult> results = suite.run();
  for (const CheckResult& gone : baseline ? baseline->vanished() : std::vector<CheckResult>()) {
    show(lines_for(results.emplace_back(gone), false));
  }
  return results;
}

void deliver_results(const Arguments& arguments, std::span<const CheckResult> results,
                     OutputFiles& files) {
  if (arguments.junit) files.add(*arguments.junit, bytes_of(to_junit(results)), result::kJunit);
  if (arguments.json == "-") return print(to_json(results));
  if (arguments.json) files.add(*arguments.json, bytes_of(to_json(results)), result::kChecks);
}

}  // namespace

size_t processes_of(const Arguments& arguments) {
  if (!arguments.processes) return usable_processors();
  constexpr int64_t kMost = 512;  // each takes a file descriptor
  return integer_option("-j", *arguments.processes, {1, kMost});
}

void check(const Arguments& arguments) {
  if (arguments.update && !arguments.baseline) throw InputError("--update needs --baseline FILE");
  if (arguments.junit == "-" || arguments.baseline == "-" || arguments.output == "-") {
    throw InputError("--junit, --baseline or -o is '-'; accepted: a path");
  }
  (void)
      arguments.machine.applied_to();  // so that a bad setting is one error, not one for each case
  const CheckOptions options = checking_of(arguments);
  OutputFiles files({});  // no check reads a JUnit file or a baseline
  if (arguments.junit) files.require_replaceable(*arguments.junit, result::kJunit);
  const bool prints_json = arguments.json == "-";
  if (arguments.json && !prints_json) files.require_replaceable(*arguments.json, result::kChecks);
  const TextSink show = [&](std::string_view text) {
    if (!prints_json) print(text);
  };
  const Suite suite{
      find_checks(arguments.operands, /*whole_folders=*/arguments.against.has_value()),
      [&](const std::string& path, const std::string& save_to) {
        return check_path(path, options, save_to);
      },
      arguments.output.value_or("tilesim-failures"), processes_of(arguments)};
  std::optional<BaselineFile> baseline;
  if (arguments.baseline) baseline.emplace(*arguments.baseline, arguments.update);

  const std::vector<CheckResult> results = run_and_print(suite, baseline, show);
  const auto failed = std::ranges::count_if(
      results, [](const CheckResult& result) { return result.outcome.status != Status::success; });
  show(fmt::format("{} passed, {} failed\n", results.size() - failed, failed));

  if (baseline && failed == 0 && !baseline->covered_any()) {
    throw InputError("{}: none of these checks runs a program, so no cycles are compared",
                     *arguments.baseline);
  }
  if (baseline && baseline->lacks_a_machine()) {
    log(Level::warning, "the baseline does not say which machine it is of; --update adds that");
  }
  deliver_results(arguments, results, files);
  if (baseline && arguments.update && failed == 0) {
    files.add(*arguments.baseline, bytes_of(baseline->updated_text()), result::kKnown);
  } else if (arguments.update) {
    log(Level::warning, "the baseline is not updated, since a check failed");
  }
  files.commit();
  if (failed > 0) {
    throw Failure(gravest(results), fmt::format("{} of {} did not pass", failed,
                                                counted(std::ssize(results), "check")));
  }
}

void record(const Arguments& arguments) {
  if (arguments.output == "-") throw InputError("-o is '-'; accepted: a folder");
  if (record_case(*arguments.output, arguments.file, checking_of(arguments))) {
    log(Level::note, kRandomInputs);
  }
}

void diff(const Arguments& arguments) {
  print(diff_files(arguments.operands.at(0), arguments.operands.at(1)));
}

}  // namespace tilesim::cli
