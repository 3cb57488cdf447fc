#pragma once

#include <map>

#include "sim/explore/sweep/csv_format.h"
#include "sim/explore/sweep/grid.h"
#include "sim/explore/sweep/sweep_target.h"

namespace tilesim {

/// Every `count`th point, starting with point `index`.
struct Shard {
  size_t index = 0;
  size_t count = 1;
};

/// Starts the status of a row that the host failed on. A sweep that resumes tries it again.
inline constexpr std::string_view kCrashed = "crashed: ";

struct SweepListener {
  /// As each row ends, in no fixed order.
  std::function<void(const SweepRow&)> on_row = [](const SweepRow&) {};
  std::function<void(size_t done, size_t all, std::string_view what)> on_progress =
      [](size_t, size_t, std::string_view) {};
};

/// Each target at each point of a grid, and the rows that are known so far.
class Sweep {
 public:
  /// The version goes into the sweep's id. Values are computed if there are labels, or numerics
  /// other than the default, or `wants_quality`. Throws an InputError if the grid varies a setting
  /// that a command stream fixes.
  Sweep(std::vector<SweepTarget> targets, Grid grid, std::string_view version,
        bool wants_quality = false);

  [[nodiscard]] const std::vector<SweepTarget>& targets() const { return targets_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const CsvFormat& format() const { return format_; }
  [[nodiscard]] bool needs_values() const { return needs_values_; }
  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] size_t known() const;

  /// Takes a line of an earlier run's CSV. Throws an InputError if it is not of this sweep.
  void restore(std::string_view line, const CsvLayout& layout = {});
  /// Finds the shard's rows that are not known yet, each in a process of its own. Returns for how
  /// many of them it ran the inputs: for one of each target and numerics, if that one can run.
  size_t run(Shard shard, size_t processes, const SweepListener& listener = {});

  /// The steps of `run`, for a caller with workers of its own. A worker may have its own copy of
  /// the sweep, since it needs no other row.
  struct Task {
    size_t row;
    bool with_values;
  };
  /// The rows that can be found now, in round 0, 1 and so on. Empty once all are known.
  [[nodiscard]] std::vector<Task> round(size_t number, Shard shard = {}) const;
  /// Comes before `evaluate` of these tasks.
  void prepare(std::span<const Task> tasks, size_t processes = 1,
               const SweepListener& listener = {});
  /// Gives a line for `accept`.
  [[nodiscard]] std::string evaluate(Task task) const;
  const SweepRow& accept(Task task, std::string_view line);

  /// The known rows in order. The front is marked if they are all there.
  [[nodiscard]] SweepTable table() const;
  [[nodiscard]] std::string csv(const SweepTable& table) const;

 private:
  /// A target's index, and the values of the varied numerics and sizes.
  using Group = std::pair<size_t, std::vector<std::string>>;

  [[nodiscard]] const SweepTarget& target_at(size_t row) const {
    return targets_[row % targets_.size()];
  }
  [[nodiscard]] size_t point_at(size_t row) const { return row / targets_.size(); }
  [[nodiscard]] Group group_at(size_t row) const;
  [[nodiscard]] bool lacks_values(size_t row) const;
  [[nodiscard]] std::vector<size_t> pending(Shard shard) const;
  [[nodiscard]] std::string failed_line(size_t index, std::string_view reason) const;
  void keep(size_t index, SweepRow row);

  std::vector<SweepTarget> targets_;
  Grid grid_;
  bool needs_values_;
  CsvFormat format_;
  std::vector<std::optional<SweepRow>> rows_;
  /// For each group, a row that tells what its values are.
  std::map<Group, SweepRow> witnesses_;
  /// By `row_key`, in which 1 and 1.0 are the same. `restore` fills it.
  std::multimap<std::vector<std::string>, size_t> indexes_;
};

}  // namespace tilesim
