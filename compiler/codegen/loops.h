#pragma once

#include "compiler/codegen/sequential_code.h"

namespace tilesim {

/// `trips` runs of `length` steps each, which differ only in that every address moves by the same
/// amount from each run to the next.
struct Loop {
  size_t length = 1;
  int64_t trips = 1;
  /// The amounts that are not zero, once each.
  std::vector<int64_t> advances;
};

/// Finds the loops in a list of steps.
class LoopFinder {
 public:
  /// A loop needs a register for each of its advances, of which there are `most_advances`.
  LoopFinder(std::span<const MachineInstruction> steps, size_t most_advances);

  /// The loop from `first` that covers the most steps, or a single step.
  [[nodiscard]] Loop at(size_t first) const;

 private:
  [[nodiscard]] Loop with_length(size_t first, size_t length) const;
  [[nodiscard]] bool repeats(size_t first, size_t length, size_t trip) const;

  std::span<const MachineInstruction> steps_;
  size_t most_advances_;
  std::vector<size_t> kinds_;      // equal for steps that differ only in addresses
  std::vector<size_t> next_like_;  // the next step of the same kind
};

}  // namespace tilesim
