#pragma once

#include "isa/types/tensor.h"
#include "sim/verify/diagnose/comparison.h"

namespace tilesim::trace {

/// The dense bytes of a run's inputs, and of the outputs that it should give.
struct Trial {
  std::vector<Bytes> inputs;
  std::vector<Bytes> answers;
  bool is_wrong = false;

  [[nodiscard]] std::vector<ByteView> input_views() const { return {inputs.begin(), inputs.end()}; }
};

/// How far outputs may be from the answers.
struct Leeway {
  Tolerance tolerance;
  /// Whether a few codes may be off by one, since floats round differently beside a tie.
  bool near_ties = false;
};

/// An element of one of a program's outputs.
struct OutputElement {
  size_t output = 0;
  int64_t element = 0;
};

}  // namespace tilesim::trace
