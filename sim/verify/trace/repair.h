#pragma once

// Tries edits on a wrong program, for those that make it right.

#include "sim/verify/trace/edits.h"
#include "sim/verify/trace/trial.h"

namespace tilesim::trace {

struct Repair {
  const Edit* edit;
  bool is_clean;
  /// How many the edited program executes.
  int64_t steps;
};

class Repairer {
 public:
  /// The program is wrong in the first trial. All arguments must outlive it.
  Repairer(const Program& program, Code code, std::span<const Trial> trials, const Leeway& leeway);

  /// The steps of the program as it is, in the first trial, and whether it reaches its end.
  bool record(std::vector<Step>& steps);
  /// After a run that reached its end.
  [[nodiscard]] std::optional<OutputElement> first_wrong(const Trial& trial) const;

  /// Whether it gives the answers, with the blocks of that edit.
  bool passes(const Edit& edit, const Trial& trial);

  /// The first few edits of the lowest rank that give the answers in all trials, and leave the
  /// sanitizer content. Failing that, the first that only gives the answers. It gives up after a
  /// fixed amount of work, so the result does not depend on the host.
  std::vector<Repair> search(std::span<const Edit> edits);

 private:
  static constexpr int64_t kMostInstructions = 400'000;

  std::optional<Repair> try_out(const Edit& edit);
  bool is_clean(const Edit& edit);
  bool keeps_to_declarations(const Edit& edit);
  bool walk(const Edit& edit, const std::function<bool(Step&, const Footprint&)>& visit);

  const Program& program_;
  Code code_;
  std::span<const Trial> trials_;
  const Leeway& leeway_;
  std::vector<const TensorDecl*> outputs_;
  std::vector<Declaration> declared_;
  Sandbox sandbox_;
  int64_t instruction_limit_ = kMostInstructions;
  int64_t work_ = 0;
  int64_t steps_ = 0;  // of the latest walk
};

}  // namespace tilesim::trace
