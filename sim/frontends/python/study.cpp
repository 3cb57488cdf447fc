#include "sim/frontends/python/study.h"

#include "isa/program/program_file.h"
#include "sim/explore/sweep_page.h"
#include "sim/explore/text.h"
#include "sim/io/output_files.h"
#include "sim/runtime/cycle_limit.h"

namespace tilesim::python {

std::unique_ptr<Study> make_study(std::vector<std::tuple<std::string, File, Machine>> subjects,
                                  const std::vector<std::string>& axes, const Inputs& inputs,
                                  const std::optional<Bytes>& labels, const Compiling& compiling,
                                  const std::optional<std::string>& max_cycles,
                                  std::optional<bool> sanitize) {
  Grid grid(axes);
  const SubjectOptions options{options_of(compiling), importing_of(compiling),
                               with_cycle_limit({}, max_cycles), sanitize, grid.changes(0)};
  std::vector<SweepTarget> loaded;
  std::vector<std::vector<std::string>> included;
  for (auto& [name, file, machine] : subjects) {
    SweepTarget& subject =
        loaded.emplace_back(load_subject(source_of(file.first, std::move(file.second)),
                                         choice_of(machine), arrays_from(inputs), options));
    subject.name = name;
    if (labels) subject.take_labels("labels", *labels);
    std::vector<std::string>& files = included.emplace_back(subject.workload.included);
    for (size_t i = 0; i < inputs.size(); ++i) std::erase(files, place_of(inputs, i));
  }
  return std::make_unique<Study>(
      Study{Sweep(std::move(loaded), std::move(grid), TILESIM_VERSION), std::move(included)});
}

std::tuple<std::vector<std::string>, std::optional<Bytes>, std::vector<Bytes>> needs(
    const Study& study, size_t subject) {
  const SweepTarget& loaded = study.sweep.subjects().at(subject);
  if (!loaded.workload.graph) {
    return {changes_to(loaded.base), save_program(loaded.workload.program), {}};
  }
  std::vector<Bytes> paths;
  for (const std::string& path : study.included[subject]) paths.push_back(raw(path));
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
  return {csv, raw(sweep_text(table, study.sweep.format().figures)),
          raw(sweep_page({heading.first, heading.second}, table))};
}

std::vector<std::string> whole_figures() {
  std::vector<std::string> names;
  for (const Metric& figure : all_figures()) {
    if (figure.whole) names.emplace_back(figure.name);
  }
  return names;
}

}  // namespace tilesim::python
