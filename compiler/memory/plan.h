#pragma once

#include "compiler/memory/allocation.h"

namespace tilesim {

struct CorePlan;

/// What the stages from the schedule on make of a module.
struct Plan {
  Schedule schedule;
  Allocation allocation;
  /// With several cores. The schedule is then only an outline, which has no tiles.
  std::vector<CorePlan> cores;
};

struct CorePlan {
  KernelModule module;
  Plan plan;
};

}  // namespace tilesim
