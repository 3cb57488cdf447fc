#pragma once

// Finds the first operator of a model whose result is wrong, and why it may be.

#include "sim/verify/diagnose/comparison.h"

namespace tilesim {

/// One run of something that should compute a graph.
struct Observation {
  /// As in "on random input 3". It may be empty if there is one run.
  std::string label;
  TensorValues inputs;
  /// Any of the nodes' results.
  TensorValues results;
};

struct Diagnosis {
  /// Of the first run in which that operator is wrong.
  size_t run;
  std::string summary;
  /// Lines that give the first wrong element, the pattern and the mistakes.
  std::string details;
  /// The descriptions of the known mistakes that each reproduce the result, in every run.
  std::vector<std::string> mistakes;
};

/// Compares each result that was seen with what its node gives on `machine`, from the inputs that
/// were seen. A float may also lie anywhere within the bound of real arithmetic. Returns nothing if
/// they all pass. The graph must be one that compiles as it is.
std::optional<Diagnosis> diagnose(const Graph& graph, const Settings& machine,
                                  std::span<const Observation> runs,
                                  const Tolerance& tolerance = {});

/// Whether the node's codes come from a sum of floats, whose order its format leaves open. Beside a
/// tie, either code is then right.
bool quantizes_a_float_sum(const Graph& graph, const Node& node);

/// The graph's inputs, from the elements of each.
TensorValues input_values(const Graph& graph, std::span<const ByteView> inputs);

/// "ABS 'name'"
std::string title_of(const Node& node);

}  // namespace tilesim
