#include "sim/explore/calibration/calibration.h"

#include <cmath>

#include "isa/base/text.h"
#include "sim/explore/calibration/fit.h"
#include "sim/runtime/options.h"
#include "sim/runtime/processes.h"

namespace tilesim {
namespace {

std::vector<Grid> axes_of(const std::vector<std::string>& texts) {
  std::vector<Grid> axes;
  std::set<std::string> keys;
  for (const std::string& text : texts) {
    for (const std::string& key : axes.emplace_back(std::span(&text, 1)).keys()) {
      if (is_of_workload(key))
        throw InputError("--vary has {}; accepted: a setting", printable(key));
      if (!keys.insert(key).second) throw InputError("{} is varied twice", key);
    }
  }
  return axes;
}

std::vector<int64_t> lengths_of(std::span<const Grid> axes) {
  std::vector<int64_t> lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &Grid::size);
  return lengths;
}

class Calibrator {
 public:
  explicit Calibrator(const CalibrationRequest& request)
      : request_(request),
        rows_(request.rows),
        axes_(axes_of(request.axes)),
        fit_(lengths_of(axes_), std::bind_front(&Calibrator::evaluate, this)) {
    for (const Measurement& row : rows_) with_context(row.place, [&] { load(row); });
  }

  Calibration run() && {
    const FitPoint best = fit_.best_for(std::vector(rows_.size(), true));
    for (size_t row = 0; row < rows_.size(); ++row) result_.rows.push_back({cycles_at(best, row)});
    for (const std::string& change : changes_at(best)) {
      const size_t equals = change.find('=');
      result_.values.push_back({change.substr(0, equals), change.substr(equals + 1)});
    }
    if (!axes_.empty()) cross_validate();
    add_doubts(best);
    return std::move(result_);
  }

 private:
  void load(const Measurement& row) {
    SweepTargetOptions options{request_.session};
    std::optional<std::string>& config = options.session.machine.config;
    if (!config) config = row.config;
    const auto [entry, is_new] = loaded_.try_emplace({row.path, config});
    if (is_new) {
      entry->second = load_target(read_source(row.path), inputs_from({}), options);
      result_.files_read.push_back(row.path);
      for (const auto& files :
           {entry->second->session.files_read(), options.session.machine.files()}) {
        result_.files_read.insert(result_.files_read.end(), files.begin(), files.end());
      }
    }
    static_cast<void>(targets_.emplace_back(&*entry->second)->machine_with(row.changes));
  }

  [[nodiscard]] std::vector<std::string> changes_at(const FitPoint& point) const {
    std::vector<std::string> changes;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      std::ranges::move(axes_[axis].changes(point[axis]), std::back_inserter(changes));
    }
    return changes;
  }

  [[nodiscard]] SweepRow simulate(const FitPoint& point, size_t row) const {
    std::vector<std::string> changes = changes_at(point);
    changes.insert(changes.end(), rows_[row].changes.begin(), rows_[row].changes.end());
    return evaluate_point(*targets_[row], changes);
  }

  std::vector<FitErrors> evaluate(std::span<const FitPoint> points) {
    const size_t rows = rows_.size();
    std::vector errors(points.size(), FitErrors(rows));
    const auto work = [&](size_t i) {
      const SweepRow done = simulate(points[i / rows], i % rows);
      return done.ok() ? std::to_string(done.cycles) : done.status;
    };
    const size_t all = runs_ + points.size() * rows;
    run_in_processes(
        all - runs_, request_.processes, work, [&](size_t i, const ProcessResult& done) {
          if (!done.failure.empty()) {
            throw std::runtime_error(
                fmt::format("{}: the run ended with {}", rows_[i % rows].place, done.failure));
          }
          const std::optional<int64_t> cycles = parse_integer(done.output);
          errors[i / rows][i % rows] =
              cycles
                  ? static_cast<double>(*cycles) / static_cast<double>(rows_[i % rows].cycles) - 1
                  : INFINITY;
          request_.listener.on_progress(++runs_, all, "runs so far");
        });
    return errors;
  }

  int64_t cycles_at(const FitPoint& point, size_t row) {
    const double error = fit_.errors_at(point)[row];
    if (!std::isinf(error))
      return std::llround((error + 1) * static_cast<double>(rows_[row].cycles));
    throw InputError("{}: {}{}{}", rows_[row].place, simulate(point, row).status,
                     axes_.empty() ? "" : ", with the fitted ", join(changes_at(point)));
  }

  /// The rows of one model stay together, or the fit would have seen what it is tested on.
  void cross_validate() {
    std::map<std::string_view, size_t> numbers;
    for (const Measurement& row : rows_) numbers.try_emplace(row.path, numbers.size());
    const size_t folds = std::min(request_.folds, numbers.size());
    if (numbers.size() == 1)
      result_.doubts.emplace_back("there is only one model, so none was left out of the fit");
    for (size_t fold = 0; folds > 1 && fold < folds; ++fold) {
      std::vector<bool> seen;
      seen.reserve(rows_.size());
      for (const Measurement& row : rows_) seen.push_back(numbers[row.path] % folds != fold);
      const FitPoint best = fit_.best_for(seen);
      for (size_t row = 0; row < rows_.size(); ++row) {
        if (!seen[row]) result_.rows[row].left_out = cycles_at(best, row);
      }
      for (size_t i = 0; const std::string& change : changes_at(best)) {
        result_.values[i++].without_fold.push_back(change.substr(change.find('=') + 1));
      }
    }
  }

  void add_doubts(const FitPoint& best) {
    const auto name = [&](size_t axis) { return join(axes_[axis].keys(), "+"); };
    std::vector<size_t> mattering;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const int64_t last = static_cast<int64_t>(axes_[axis].size()) - 1;
      if (last == 0) continue;
      if (!fit_.matters(best, axis)) {
        result_.doubts.push_back(
            fmt::format("no row depends on {}, so its value means nothing", name(axis)));
        continue;
      }
      if (last > 1 && (best[axis] == 0 || best[axis] == last)) {
        result_.doubts.push_back(fmt::format("{} is at an end of its range", name(axis)));
      }
      for (const size_t other : mattering) {
        if (!fit_.are_alike(best, other, axis)) continue;
        result_.doubts.push_back(fmt::format(
            "the rows cannot tell {} from {}; fix one, or measure something that only one affects",
            name(other), name(axis)));
      }
      mattering.push_back(axis);
    }
  }

  const CalibrationRequest& request_;
  const std::vector<Measurement>& rows_;
  std::vector<Grid> axes_;
  Fit fit_;
  std::map<std::pair<std::string, std::optional<std::string>>, std::optional<SweepTarget>> loaded_;
  std::vector<const SweepTarget*> targets_;  // by row
  size_t runs_ = 0;
  Calibration result_;
};

}  // namespace

size_t folds_of(const std::optional<std::string>& text) {
  return text ? integer_option("--folds", *text, {1, 1000}) : 3;
}

Calibration calibrate(const CalibrationRequest& request) { return Calibrator(request).run(); }

}  // namespace tilesim
