#pragma once

// One run of a graph, with each node's results beside the reference's.

#include "compiler/backend/options.h"
#include "sim/observe/report/accuracy.h"
#include "sim/runtime/runner.h"
#include "sim/verify/reference/reference.h"

namespace tilesim {

/// Which elements' expectations a `CheckedTensor` keeps. Each takes 64 bytes.
enum class Keep : uint8_t { all, first_few };
inline constexpr size_t kFirstFew = 8;

struct CheckedTensor {
  size_t node;
  TensorId id;
  Expectation expected;
  Verdict verdict;
  Accuracy accuracy;
};

struct ReferenceComparison {
  /// As it was lowered. Its tensors keep their indices, but its nodes do not.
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

/// Compiles a graph as `compile` does, and runs it once. An input that has `data` may be left out.
ReferenceComparison compare_with_reference(const Graph& graph, const TensorValues& inputs,
                                           const Settings& machine,
                                           const CompileOptions& options = {},
                                           const RunOptions& running = {}, Keep keep = Keep::all);

/// Each node is judged on the values that its inputs had, so an error counts only where it arose.
std::vector<CheckedTensor> check_nodes(const Graph& graph, const TensorValues& values,
                                       const Settings::Numerics& numerics, Keep keep = Keep::all);

}  // namespace tilesim
