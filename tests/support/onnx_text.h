#pragma once

#include "compiler/backend/options.h"
#include "sim/verify/comparison/reference_comparison.h"
#include "tests/support/common.h"

namespace tilesim::test {

using Floats = std::vector<float>;

Array floats(const Dims& shape, const Floats& values);
Floats floats_of(const Array& array);

/// A model in ONNX's own text syntax, from its inputs on: "(float[2] x) => (float y) { ... }".
struct OnnxText {
  std::string graph;
  std::vector<Array> inputs;
  int64_t opset = 17;
  CompileOptions options;
  /// The syntax wants a type for each output. The file leaves those out, unless this is set.
  bool declares_outputs = false;

  [[nodiscard]] Bytes file() const;
  [[nodiscard]] Graph imported() const;
  [[nodiscard]] Program compile(const Changes& changes = {}) const;
  /// Inputs that are not given are random. On the default machine, each result must also be within
  /// the bounds of the reference.
  [[nodiscard]] RunResult run(const Changes& changes = {}) const;
  [[nodiscard]] Array output(size_t i = 0) const { return run().outputs.at(i); }
  /// A run beside the real-number reference.
  [[nodiscard]] ReferenceComparison comparison(const Changes& changes = {}) const;
  /// The `op` of each row of the report, with spaces between them.
  [[nodiscard]] std::string rows() const;
  [[nodiscard]] std::string refusal() const;
};

}  // namespace tilesim::test
