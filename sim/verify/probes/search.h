#pragma once

// What the searches for a node's hard cases share.

#include "sim/verify/probes/inputs.h"
#include "sim/verify/probes/probes.h"

namespace tilesim::probes {

/// Roughly the elements that an evaluation of the node handles. Budgets are counted in this, so
/// that a search ends at the same place however fast the host is.
int64_t work_of(const Graph& graph, const Node& node);

/// A search for inputs of the model that give one of its nodes certain operands.
class Search {
 public:
  Search(const Graph& graph, const Node& node, const Settings& machine, const Inputs& inputs);

  /// Whether other nodes come between the inputs and this one.
  [[nodiscard]] bool is_deep() const { return !before_.empty(); }
  [[nodiscard]] bool depends_on(const Input& input) const { return needed_[input.id]; }
  /// Of one call of `operands`, and the node's own evaluation.
  [[nodiscard]] int64_t work() const { return work_; }
  [[nodiscard]] bool can_afford(int64_t evaluations) const { return budget >= evaluations * work_; }

  Point random_point();
  /// Exactly as the model computes them. Throws a Fault if it refuses the inputs.
  TensorValues operands(const Point& point);

  const Graph& graph;
  const Node& node;
  const Settings& machine;
  const Inputs& inputs;
  Random random;
  /// The work that is left, and the number of probes that are wanted.
  int64_t budget = 0;
  int64_t runs = 0;

 private:
  void compile();

  std::vector<const Node*> before_;
  std::vector<bool> needed_;
  int64_t work_;
  std::vector<TensorId> computed_;
  std::optional<Program> program_;  // which has those as its outputs
};

/// Random and edge values, which need no search.
std::vector<Probe> edge_values_for(const Graph& graph, const Inputs& inputs);

/// Further random values.
std::vector<Probe> random_values_for(const Graph& graph, const Inputs& inputs, int64_t count);

/// Inputs at which the node's results lie at or just beside ties, before they are rounded.
std::vector<Probe> ties_for(Search& search);

/// Inputs at which one element of each window of the node stands out.
std::vector<Probe> lone_extremes_for(Search& search);

}  // namespace tilesim::probes
