#include "sim/explore/calibration/fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace tilesim {
namespace {

/// No measurement is this exact.
constexpr double kLeastEffect = 0.001;
/// The cosine between two slopes, from which they count as parallel.
constexpr double kParallel = 0.98;

double dot(const FitErrors& a, const FitErrors& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

void Fit::learn(std::span<const FitPoint> points) {
  std::set<FitPoint> distinct(points.begin(), points.end());
  std::erase_if(distinct, [&](const FitPoint& point) { return known_.contains(point); });
  const std::vector unknown(distinct.begin(), distinct.end());
  if (unknown.empty()) return;
  for (size_t i = 0; FitErrors & errors : evaluate_(unknown))
    known_[unknown[i++]] = std::move(errors);
}

const FitErrors& Fit::errors_at(const FitPoint& point) {
  learn({&point, 1});
  return known_.at(point);
}

FitPoint Fit::moved(FitPoint point, size_t axis, int64_t by) const {
  point[axis] = std::clamp<int64_t>(point[axis] + by, 0, steps_[axis] - 1);
  return point;
}

std::vector<FitPoint> Fit::around(const FitPoint& point, std::span<const int64_t> strides,
                                  bool diagonal) const {
  std::vector<FitPoint> points = {point};  // first, so that it wins a tie
  for (size_t axis = 0; axis < steps_.size(); ++axis) {
    for (const int64_t by : {-strides[axis], strides[axis]}) {
      const FitPoint next = moved(point, axis, by);
      if (!diagonal) points.push_back(next);
      for (size_t other = 0; diagonal && other < axis; ++other) {
        points.insert(points.end(),
                      {moved(next, other, -strides[other]), moved(next, other, strides[other])});
      }
    }
  }
  return points;
}

FitPoint Fit::best_for(const std::vector<bool>& rows) {
  const auto loss = [&](const FitPoint& point) {
    std::pair<int, double> failures_and_squares;
    for (size_t row = 0; const double error : known_.at(point)) {
      if (!rows[row++]) continue;
      std::isinf(error) ? ++failures_and_squares.first
                        : failures_and_squares.second += error * error;
    }
    return failures_and_squares;
  };
  FitPoint best;
  std::vector<int64_t> strides;
  for (const int64_t steps : steps_) {
    best.push_back(steps / 2);
    strides.push_back(std::max<int64_t>(steps / 4, 1));
  }
  const auto improve = [&](bool diagonal) {
    const std::vector<FitPoint> points = around(best, strides, diagonal);
    learn(points);
    const FitPoint& found = *std::ranges::min_element(points, {}, loss);
    return std::exchange(best, found) != found;
  };
  while (true) {
    const bool finest = std::ranges::all_of(strides, [](int64_t stride) { return stride == 1; });
    if (improve(false) || (finest && improve(true))) continue;
    if (finest) return best;
    for (int64_t& stride : strides) stride = std::max<int64_t>(stride / 2, 1);
  }
}

FitErrors Fit::slope(const FitPoint& point, size_t axis, int64_t reach) {
  const std::array ends = {moved(point, axis, -reach), moved(point, axis, reach)};
  learn(ends);
  FitErrors changes = known_.at(point);
  for (size_t row = 0; double& change : changes) {
    const auto at = [&](const FitPoint& end) {
      return std::isinf(known_.at(end)[row]) ? change : known_.at(end)[row];
    };
    change = at(ends[1]) - at(ends[0]);
    ++row;
  }
  return changes;
}

bool Fit::matters(const FitPoint& point, size_t axis) {
  const auto shows = [](double change) { return std::abs(change) >= kLeastEffect; };
  return std::ranges::any_of(slope(point, axis, steps_[axis]), shows) ||
         std::ranges::any_of(slope(point, axis, 1), shows);
}

bool Fit::are_alike(const FitPoint& point, size_t first, size_t second) {
  const FitErrors a = slope(point, first, std::max<int64_t>(steps_[first] / 8, 1));
  const FitErrors b = slope(point, second, std::max<int64_t>(steps_[second] / 8, 1));
  return std::abs(dot(a, b)) > kParallel * std::sqrt(dot(a, a) * dot(b, b));
}

}  // namespace tilesim
