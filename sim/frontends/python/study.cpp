#include "sim/frontends/python/study.h"

#include "isa/program/program_file.h"
#include "sim/explore/sweep/sweep_page.h"
#include "sim/explore/text.h"
#include "sim/io/output_files.h"

namespace tilesim::python {

std::unique_ptr<Study> make_study(std::vector<std::tuple<std::string, File, Machine>> targets,
                                  const std::vector<std::string>& axes, const Inputs& inputs,
                                  const std::optional<Bytes>& labels, const Compiling& compiling,
                                  const std::optional<std::string>& max_cycles,
                                  std::optional<bool> sanitize,
                                  const std::optional<File>& against) {
  Grid grid(axes);
  const RunOptions running = with_cycle_limit({}, max_cycles);
  std::optional<SourceFile> model;
  if (against) model = source_of(against->first, against->second, FileKind::model);
  std::vector<SweepTarget> loaded;
  for (auto& [name, file, machine] : targets) {
    SweepTarget& target = loaded.emplace_back(load_target(
        source_of(file.first, std::move(file.second)), arrays_from(inputs),
        {options_of(machine, compiling), running, sanitize, grid.changes(0), {}, model}));
    target.name = name;
    if (labels) target.quality.read_labels(target.session, "labels", *labels);
  }
  return std::make_unique<Study>(Study{Sweep(std::move(loaded), std::move(grid), TILESIM_VERSION)});
}

std::tuple<std::vector<std::string>, std::optional<Bytes>, std::vector<Bytes>> needs(
    const Study& study, size_t target) {
  const SweepTarget& loaded = study.sweep.targets().at(target);
  if (loaded.session.graph() == nullptr && !loaded.session.program().offload && !loaded.tuning) {
    return {changes_to(loaded.base), save_program(loaded.session.program()), {}};
  }
  std::vector<Bytes> paths;
  for (const std::string& path : loaded.session.included()) paths.push_back(raw(path));
  return {changes_to(loaded.base), std::nullopt, paths};
}

std::vector<Task> round(const Study& study, size_t number) {
  std::vector<Task> tasks;
  for (const auto [row, with_values] : study.sweep.round(number)) {
    tasks.emplace_back(row, with_values);
  }
  return tasks;
}

std::vector<std::string> evaluate(Study& study, const std::vector<Task>& tasks) {
  std::vector<std::string> lines;
  for (const auto& [row, with_values] : tasks) {
    const Sweep::Task task{row, with_values};
    study.sweep.prepare({&task, 1});
    lines.push_back(study.sweep.evaluate(task));
  }
  return lines;
}

void accept(Study& study, Task task, const std::string& line) {
  const SweepRow& row = study.sweep.accept({task.first, task.second}, line);
  if (study.journal) study.journal->add(row);
}

void resume(Study& study, const std::string& path) { study.journal.emplace(path, study.sweep); }

std::tuple<Bytes, Bytes, Bytes> finish(const Study& study, const Heading& heading,
                                       const std::optional<std::string>& csv_path) {
  const SweepTable table = study.sweep.table();
  const Bytes csv = raw(study.sweep.csv(table));
  OutputFiles files({});
  if (csv_path) files.add(*csv_path, csv, result::kKnown);
  files.commit();
  return {csv, raw(sweep_text(table, study.sweep.format().metrics)),
          raw(sweep_page({heading.first, heading.second}, table))};
}

std::vector<std::string> whole_metrics() {
  std::vector<std::string> names;
  for (const Metric& metric : all_metrics()) {
    if (metric.whole) names.emplace_back(metric.name);
  }
  return names;
}

}  // namespace tilesim::python
