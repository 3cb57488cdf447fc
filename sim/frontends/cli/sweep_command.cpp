#include <filesystem>

#include "isa/base/file.h"
#include "isa/base/text.h"
#include "isa/config/settings_file.h"
#include "sim/explore/sweep/journal.h"
#include "sim/explore/sweep/sweep_page.h"
#include "sim/explore/text.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/page_heading.h"
#include "sim/frontends/cli/study_progress.h"
#include "sim/io/output_files.h"
#include "sim/runtime/load.h"
#include "sim/runtime/status.h"

namespace tilesim::cli {
namespace {

Shard shard_of(const StudyArguments& studying) {
  if (!studying.shard) return {};
  const std::vector<std::string_view> parts = pieces(*studying.shard, '/');
  const int64_t index = parse_integer(parts.front()).value_or(0);
  const int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count) {
    throw InputError("--shard is '{}'; accepted: I/N, with I from 1 to N",
                     printable(*studying.shard));
  }
  if (!studying.csv) throw InputError("--shard needs --csv FILE, for its rows");
  return {static_cast<size_t>(index - 1), static_cast<size_t>(count)};
}

std::vector<SweepTarget> targets_of(const Arguments& arguments, const Grid& grid) {
  SweepTargetOptions options{session_options(arguments), run_options(arguments), arguments.sanitize,
                             grid.changes(0), note};
  if (arguments.against) options.against = read_source(*arguments.against, FileKind::model);
  std::vector<SweepTarget> targets;
  for (const std::string& path : arguments.operands) {
    const auto same = [&](const SweepTarget& other) {
      return harmless(other.name) == harmless(path);
    };
    if (std::ranges::any_of(targets, same)) throw InputError("{} is given twice", printable(path));
    SweepTarget& target = targets.emplace_back(
        load_target(read_source(path), inputs_from(arguments.inputs), options));
    if (const auto& labels = arguments.studying.labels) {
      target.quality.read_labels(target.session, *labels, read_file(*labels));
    }
  }
  return targets;
}

std::vector<std::string> files_of(const Sweep& sweep) {
  std::vector<std::string> paths;
  for (const SweepTarget& target : sweep.targets()) {
    paths.push_back(target.name);
    std::ranges::copy(target.session.files_read(), std::back_inserter(paths));
  }
  return paths;
}

/// A pipe or a device only gets the rows at the end.
bool can_resume_from(const std::string& path) {
  std::error_code ignored;
  return path != "-" && !std::filesystem::is_other(path, ignored);
}

void find_rows(Sweep& sweep, Shard shard, size_t processes, const std::optional<Journal>& journal) {
  if (const size_t known = sweep.known(); known > 0) {
    log(Level::note, fmt::format("the CSV has {} of {} rows already", known, sweep.size()));
  }
  if (sweep.needs_values() && std::ranges::any_of(sweep.targets(), [](const SweepTarget& one) {
        return one.session.has_random_inputs();
      })) {
    log(Level::note, kRandomInputs);
  }
  StudyProgress progress;
  SweepListener listener = progress.listener();
  if (journal) listener.on_row = [&](const SweepRow& row) { journal->add(row); };
  sweep.run(shard, processes, listener);
}

void refuse_crashes(const SweepTable& table) {
  const auto crashed = std::ranges::count_if(
      table.rows, [](const SweepRow& row) { return row.status.starts_with(kCrashed); });
  if (crashed == 0) return;
  throw Failure(Status::own_bug, fmt::format("{} crashed; the same command tries them again",
                                             counted(crashed, "row")));
}

}  // namespace

void sweep(const Arguments& arguments) {
  const StudyArguments& studying = arguments.studying;
  if (studying.save_best == "-") throw InputError("--save-best is '-'; accepted: a file");
  if (arguments.html == "-") throw InputError("--html is '-'; accepted: a file");
  if (arguments.html && studying.shard) {
    throw InputError("--html is given with --shard; accepted: when the shards are joined");
  }
  const Shard shard = shard_of(studying);
  const size_t processes = processes_of(arguments);
  const Goal goal(studying.limits, studying.minimize, arguments.operands);
  if (goal.needs() == Metric::Kind::accuracy && !studying.labels) {
    throw InputError("a limit on accuracy needs --labels FILE");
  }
  Grid grid(studying.axes);
  const bool chooses = !goal.limits.empty() || studying.minimize || studying.save_best;
  if (chooses && std::ranges::any_of(grid.keys(), is_of_workload)) {
    throw InputError(
        "a size or the weight format is varied; accepted with --limit, --minimize or --save-best: "
        "--dim and --weights");
  }
  Sweep sweep(targets_of(arguments, grid), grid, TILESIM_VERSION,
              goal.needs() != Metric::Kind::cost);
  OutputFiles files(files_read(arguments, files_of(sweep)));
  if (studying.save_best) files.require_replaceable(*studying.save_best, result::kSettings);
  if (arguments.html) files.require_replaceable(*arguments.html, result::kPage);
  std::optional<Journal> journal;
  if (studying.csv && can_resume_from(*studying.csv)) journal.emplace(*studying.csv, sweep);
  find_rows(sweep, shard, processes, journal);

  SweepTable table = sweep.table();
  if (studying.csv.value_or("-") != "-") {
    files.add(*studying.csv, bytes_of(sweep.csv(table)), result::kKnown);
  }
  const bool complete = table.rows.size() == sweep.size();
  std::string text =
      complete ? sweep_text(table, sweep.format().metrics)
               : fmt::format("{} of {} rows are done; join the shards to see the results\n",
                             table.rows.size(), sweep.size());
  bool unsaved = false;
  if (complete && chooses) {
    const std::optional<Choice> choice = choose(table, goal);
    text += choice_text(table, sweep.format().metrics, goal, choice);
    if (studying.save_best && choice && choice->misses.empty()) {
      const Settings best = sweep.targets()[0].machine_with(sweep.grid().changes(choice->point));
      files.add(*studying.save_best, bytes_of(to_toml(best)), result::kSettings);
    } else {
      unsaved = studying.save_best.has_value();
    }
  }
  if (arguments.html) {
    files.add(*arguments.html, bytes_of(sweep_page(page_heading(arguments), table)), result::kPage);
  }
  files.commit();
  print(studying.csv == "-" ? sweep.csv(table) : text);
  refuse_crashes(table);
  if (unsaved)
    throw InputError("{}: it is not written, since no point qualifies", *studying.save_best);
}

}  // namespace tilesim::cli
