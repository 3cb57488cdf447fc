#pragma once

#include "compiler/schedule/fusion/fusion.h"

namespace tilesim {

/// Something that comes up in each step of a fused group, or in some.
struct StepTask {
  /// A move takes a stripe's halo to its front.
  enum class Kind : uint8_t { load, body, store, move };

  Kind kind;
  size_t index;   // of the stripe, the member or the store
  size_t member;  // whose operator it counts for
  int64_t stage;
};

/// The code of a round, in which each task does the step that is `stage` before the round's own.
/// Loads run a step ahead, and come as early as their slots allow.
std::vector<StepTask> tasks_of(const Fusion& fusion);

}  // namespace tilesim
