#pragma once

// One run of a small graph, with each node's results beside the reference's.

#include "compiler/options.h"
#include "sim/host/run.h"
#include "sim/reference/reference.h"

namespace tilesim {

struct CheckedTensor {
  size_t node;
  TensorId id;
  std::vector<Real> stored;
  Expectation expected;
  Verdict verdict;
};

struct Trial {
  Graph graph;
  Program program;
  Report report;
  /// The inputs, and each node's results.
  TensorValues values;
  /// What the composites keep on the way.
  std::vector<std::pair<std::string, Array>> stages;
  std::vector<CheckedTensor> checked;

  /// Says which result is the first to be out of bounds, and where. Empty if none is.
  [[nodiscard]] std::string failure() const;
};

/// Compiles the graph, with no node folded into another, and runs it. Each tensor needs an id.
Trial run_trial(const Graph& graph, const TensorValues& inputs, const Settings& machine,
                const CompileOptions& options = {}, const RunOptions& running = {});

/// Each node is judged on the values that its inputs had, so an error counts only where it arose.
std::vector<CheckedTensor> check_nodes(const Graph& graph, const TensorValues& values,
                                       const Settings::Numerics& numerics);

/// "[1, 0, 2]", for an element in row-major order.
std::string index_text(const Dims& shape, size_t element);

/// For a terminal: the operands, the results and their errors, the parameter blocks and the cycles.
std::string to_text(const Trial& trial);
std::string to_json(const Trial& trial, bool with_instructions);

/// One for each instruction or label.
std::vector<std::string> instruction_lines(const Program& program);

}  // namespace tilesim
