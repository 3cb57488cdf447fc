#pragma once

#include <span>

#include "sim/explore/sweep/table.h"

namespace tilesim {

/// A number of a row, under the name that its column, a limit and the JSON report have for it.
struct Metric {
  enum class Kind : uint8_t { throughput, cost, quality, accuracy };

  std::string_view name;
  Kind kind;
  bool more_is_better;
  bool whole;
  /// Empty if the row does not have it.
  std::optional<double> (*get)(const SweepRow&);
  void (*set)(SweepRow&, double);

  /// With all its digits.
  [[nodiscard]] std::string exact(double value) const;
  /// For people.
  [[nodiscard]] std::string rounded(double value) const;
};

std::span<const Metric> all_metrics();

/// Throws an InputError if there is none.
const Metric& metric_named(std::string_view name);

/// Costs come first, then what needs values, then what needs labels too. A language model has its
/// throughput before them all.
std::span<const Metric> metrics_up_to(Metric::Kind kind, bool counts_tokens = false);

}  // namespace tilesim
