#pragma once

// From a program's wrong output to the instruction that causes it.

#include "isa/program/program.h"
#include "sim/verify/trace/trial.h"

namespace tilesim::trace {

/// What is known of a program that gives wrong outputs, or faults, in some trials.
struct Evidence {
  const Program& program;
  /// A sound program with the same inputs and outputs, if there is one.
  const Program* model;
  std::vector<Trial> trials;
  Leeway leeway;
  /// The model's, for their quantizations.
  std::vector<TensorType> tensors;
};

struct Explanation {
  /// Lines of a diagnosis.
  std::string details;
  /// Each of these edits makes the program right.
  std::vector<Remark> repairs;
  /// Otherwise where the element departs from the model's, or that this is unknown.
  std::optional<Remark> departure;
};

/// It is empty if the program is right when it runs in order, as with a race, and for what Vela
/// has compiled.
Explanation explain(Evidence evidence);

}  // namespace tilesim::trace
