#include "sim/explore/sweep/sweep.h"

#include <set>

#include "isa/program/checks.h"
#include "isa/program/offload.h"
#include "sim/explore/sweep/choice.h"
#include "sim/explore/sweep/identity.h"
#include "sim/runtime/processes.h"
#include "sim/runtime/status.h"

namespace tilesim {
namespace {

bool is_numerics(std::string_view key) { return key.starts_with("numerics."); }

bool has_labels(const SweepTarget& target) { return !target.quality.labels.empty(); }

bool counts_tokens(const SweepTarget& target) {
  return token_figures(target.session.program()).has_value();
}

bool has_own_numerics(const SweepTarget& target) { return !has_default_numerics(target.base); }

/// Only Vela can make a stream for another value, so rows that say so would be of no use.
void refuse_fixed_settings(const SweepTarget& target, const Grid& grid) {
  const Program& program = target.session.program();
  if (!program.offload) return;
  std::set<std::string> tried;
  for (size_t point = 0; point < grid.size(); ++point) {
    for (const std::string& change : grid.changes(point)) {
      if (!tried.insert(change).second) continue;
      with_context(target.name,
                   [&] { check_fit(program.offload->model, target.machine_with({&change, 1})); });
    }
  }
}

}  // namespace

Sweep::Sweep(std::vector<SweepTarget> targets, Grid grid, std::string_view version,
             bool wants_quality)
    : targets_(std::move(targets)),
      grid_(std::move(grid)),
      needs_values_(wants_quality || std::ranges::any_of(grid_.keys(), is_numerics) ||
                    std::ranges::any_of(targets_, has_own_numerics) ||
                    std::ranges::any_of(targets_, has_labels)),
      rows_(grid_.size() * targets_.size()) {
  for (const SweepTarget& target : targets_) refuse_fixed_settings(target, grid_);
  using enum Metric::Kind;
  const Metric::Kind with_values = std::ranges::any_of(targets_, has_labels) ? accuracy : quality;
  format_ = {grid_.keys(),
             metrics_up_to(needs_values_ ? with_values : cost,
                           std::ranges::any_of(targets_, counts_tokens)),
             identity_of(targets_, grid_, version)};
}

size_t Sweep::known() const {
  return std::ranges::count_if(rows_, [](const auto& row) { return row.has_value(); });
}

Sweep::Group Sweep::group_at(size_t row) const {
  std::vector<std::string> changes = grid_.changes(point_at(row));
  std::erase_if(changes, [](std::string_view key) {
    return !is_numerics(key) && !is_of_workload(key) && !is_define(key);
  });
  return {row % targets_.size(), std::move(changes)};
}

bool Sweep::lacks_values(size_t row) const {
  return needs_values_ && !witnesses_.contains(group_at(row));
}

void Sweep::keep(size_t index, SweepRow row) {
  row.values = grid_.values(point_at(index));
  row.model = target_at(index).name;
  if (needs_values_ && (row.ok() || row.status.starts_with(kOverflows))) {
    witnesses_.try_emplace(group_at(index), row);
  }
  rows_[index] = std::move(row);
}

void Sweep::restore(std::string_view line, const CsvLayout& layout) {
  for (size_t index = indexes_.size(); index < size(); ++index) {
    indexes_.emplace(row_key(grid_.values(point_at(index)), target_at(index).name), index);
  }
  std::optional<SweepRow> row = format_.parse(line, layout);
  if (!row) return;
  const auto [first, last] = indexes_.equal_range(row_key(row->values, row->model));
  if (first == last) {
    throw InputError("this sweep has no such point: {} for {}", join(row->values, ", ", printable),
                     printable(row->model));
  }
  if (row->status.starts_with(kCrashed)) return;
  for (auto found = first; found != last; ++found) {
    const size_t index = found->second;
    // A spreadsheet keeps only some digits, and ties decide the front.
    const SweepTarget& target = target_at(index);
    derive_costs(*row, target, target.machine_with(grid_.changes(point_at(index))));
    keep(index, *row);
  }
}

std::string Sweep::failed_line(size_t index, std::string_view reason) const {
  return format_.line({grid_.values(point_at(index)), target_at(index).name,
                       fmt::format("{}{}", kCrashed, reason)});
}

std::vector<size_t> Sweep::pending(Shard shard) const {
  std::vector<size_t> indexes;
  for (size_t index = 0; index < size(); ++index) {
    if (!rows_[index] && point_at(index) % shard.count == shard.index) indexes.push_back(index);
  }
  return indexes;
}

std::vector<Sweep::Task> Sweep::round(size_t number, Shard shard) const {
  // A row waits until another of its group has found the values. That one may be unable to run, so
  // each round lets twice as many try.
  const size_t tries = size_t{1} << number;
  std::map<Group, size_t> trying;
  std::vector<Task> tasks;
  for (const size_t index : pending(shard)) {
    const bool with_values = lacks_values(index);
    if (!with_values || ++trying[group_at(index)] <= tries) tasks.push_back({index, with_values});
  }
  return tasks;
}

void Sweep::prepare(std::span<const Task> tasks, size_t processes, const SweepListener& listener) {
  for (const Task& task : tasks) {
    SweepTarget& target = targets_[task.row % targets_.size()];
    if (target.quality.reference || !task.with_values) continue;
    const auto on_run = [&](int64_t run) {
      listener.on_progress(run, target.session.batch().runs(), "runs with the default numerics");
    };
    target.quality.run_reference(
        target.session, {.options = target.running, .on_run = on_run, .processes = processes});
  }
}

std::string Sweep::evaluate(Task task) const {
  try {
    return format_.line(
        evaluate_point(target_at(task.row), grid_.changes(point_at(task.row)), task.with_values));
  } catch (const std::exception& error) {
    return failed_line(task.row, failure_of(error).what());
  }
}

const SweepRow& Sweep::accept(Task task, std::string_view line) {
  SweepRow row = format_.parse(line).value();
  if (needs_values_ && !task.with_values && row.ok()) {
    const SweepRow& witness = witnesses_.at(group_at(task.row));
    row.status = witness.status;
    row.quality = witness.quality;
  }
  keep(task.row, std::move(row));
  return *rows_[task.row];
}

size_t Sweep::run(Shard shard, size_t processes, const SweepListener& listener) {
  const size_t all = pending(shard).size();
  size_t ended = 0;
  size_t evaluated = 0;
  for (size_t number = 0; ended < all; ++number) {
    const std::vector<Task> tasks = round(number, shard);
    prepare(tasks, processes, listener);
    listener.on_progress(ended, all, "rows");
    run_in_processes(
        tasks.size(), processes, [&](size_t i) { return evaluate(tasks[i]); },
        [&](size_t i, const ProcessResult& result) {
          const Task task = tasks[i];
          const SweepRow& row = accept(
              task, result.failure.empty() ? result.output : failed_line(task.row, result.failure));
          evaluated += task.with_values && row.ok() ? 1 : 0;
          listener.on_row(row);
          listener.on_progress(++ended, all, "rows");
        });
  }
  return evaluated;
}

SweepTable Sweep::table() const {
  SweepTable table{grid_.keys()};
  for (const SweepTarget& target : targets_) table.models.push_back(target.name);
  for (const std::optional<SweepRow>& row : rows_) {
    if (row) table.rows.push_back(*row);
  }
  if (table.rows.size() == size()) mark_front(table);
  return table;
}

std::string Sweep::csv(const SweepTable& table) const {
  std::string text = format_.header() + '\n';
  for (const SweepRow& row : table.rows)
    text += format_.line(row, table.rows.size() == size()) + '\n';
  return text;
}

}  // namespace tilesim
