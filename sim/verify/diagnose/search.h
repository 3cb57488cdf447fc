#pragma once

#include "sim/verify/diagnose/isolated_node.h"

namespace tilesim::diagnosis {

/// A tensor in one run.
struct Symptom {
  /// The right value of it and of all that comes before it.
  const TensorValues* right;
  /// It, and whatever else was seen.
  const TensorValues* seen;
  /// For floats: how far rounding alone may move each element.
  std::vector<Real> slack;
};

struct Findings {
  std::vector<std::string> mistakes;
  /// The lines of a diagnosis that say so.
  std::string text;
};

/// Tries each known mistake in all the suspects at once, and in each alone.
struct Search {
  const Graph& graph;
  const Settings& machine;
  /// In order. The last one gives the wrong tensor.
  std::vector<const Node*> suspects;
  TensorId tensor;
  std::span<const Symptom> symptoms;

  [[nodiscard]] Findings run(int64_t wrong_elements) const;
};

void keep_results(const Graph& graph, const Node& node, Results results, TensorValues& values);

}  // namespace tilesim::diagnosis
