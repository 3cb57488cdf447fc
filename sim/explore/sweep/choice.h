#pragma once

// Which points of a finished sweep are worth having.

#include "sim/explore/sweep/metrics.h"

namespace tilesim {

/// The costs that the front weighs, with less being better: latency, area and lost quality.
std::array<double, 3> trade_offs(const SweepRow& row);

void mark_front(SweepTable& table);

/// The worst that a metric may be.
struct FigureLimit {
  const Metric* metric;
  double bound;
  /// Empty for every model.
  std::optional<std::string> model;
};

struct Goal {
  /// Reads "[MODEL:]FIGURE=BOUND" and the name of a cost. Without one, the goal is the least area,
  /// or the least latency if area is limited and time is not.
  Goal(std::span<const std::string> limit_texts, const std::optional<std::string>& cost,
       std::span<const std::string> models);

  /// The most that any of the limits needs.
  [[nodiscard]] Metric::Kind needs() const;

  std::vector<FigureLimit> limits;
  const Metric* least;
};

struct Miss {
  FigureLimit limit;
  std::string model;
  double value;
};

struct Choice {
  size_t point;
  /// Empty if it meets the limits.
  std::vector<Miss> misses;
};

/// The best point that meets the limits, whose rows it marks. If there is none, the one whose worst
/// miss is the smallest share of its limit. Empty if no point runs every model.
std::optional<Choice> choose(SweepTable& table, const Goal& goal);

}  // namespace tilesim
