#pragma once

// Least squares of relative errors, over a grid. It knows nothing of machines.

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

namespace tilesim {

/// A step along each axis.
using FitPoint = std::vector<int64_t>;
/// For each row, simulated / measured - 1. It is infinite where the row cannot run.
using FitErrors = std::vector<double>;

class Fit {
 public:
  /// Gives the errors at several points, which it may work out at the same time.
  using Evaluate = std::function<std::vector<FitErrors>(std::span<const FitPoint>)>;

  /// `steps` has the length of each axis.
  Fit(std::vector<int64_t> steps, Evaluate evaluate)
      : steps_(std::move(steps)), evaluate_(std::move(evaluate)) {}

  /// The best point for these rows, by a search that has seen no others. Cycles jump where the
  /// compiler changes its tiling, so there is no gradient to follow: from the middle of the grid it
  /// tries the neighbours at ever shorter distances. It may miss a minimum that lies apart.
  FitPoint best_for(const std::vector<bool>& rows);
  const FitErrors& errors_at(const FitPoint& point);

  /// Whether any row changes between the ends of an axis.
  bool matters(const FitPoint& point, size_t axis);
  /// Whether two axes move the rows in the same proportions, so that one can stand in for the
  /// other.
  bool are_alike(const FitPoint& point, size_t first, size_t second);

 private:
  void learn(std::span<const FitPoint> points);
  [[nodiscard]] FitPoint moved(FitPoint point, size_t axis, int64_t by) const;
  /// Along one axis, or along two at once, which follows a valley.
  [[nodiscard]] std::vector<FitPoint> around(const FitPoint& point,
                                             std::span<const int64_t> strides, bool diagonal) const;
  /// How each row changes from `reach` steps before the point to as many after it.
  FitErrors slope(const FitPoint& point, size_t axis, int64_t reach);

  std::vector<int64_t> steps_;
  Evaluate evaluate_;
  std::map<FitPoint, FitErrors> known_;
};

}  // namespace tilesim
