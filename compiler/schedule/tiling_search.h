#pragma once

#include "compiler/schedule/cost_model.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {

/// The tiling with the fewest estimated cycles among those that fit. Throws an InputError if none
/// does.
std::pair<Tiling, TilingEstimate> choose_tiling(const LoopNest& nest, const CostModel& costs,
                                                const ScratchpadBudget& budget,
                                                const Settings& settings);

}  // namespace tilesim
