#pragma once

#include "compiler/schedule/estimate.h"
#include "compiler/schedule/tiling.h"

namespace tilesim {

struct TilingChoice {
  Tiling tiling;
  int64_t bytes = 0;
  CostEstimate estimate;
};

/// A kernel as it runs in a group of its own, once its views say what is on chip.
Kernel running_alone(Kernel kernel, const Settings& settings);

// These take such a kernel.

/// The tiling with the lowest score among those that fit, if any does.
std::optional<TilingChoice> choose_tiling(const Kernel& kernel, SearchBudget budget,
                                          const Settings& settings, TrafficPrice price = {});
/// The room that tiles of a single position need.
int64_t least_workspace(const Kernel& kernel, const Settings& settings);
/// Lays the slots one after another.
KernelSchedule assign_slots(const Kernel& kernel, const Tiling& tiling, const Settings& settings);

}  // namespace tilesim
