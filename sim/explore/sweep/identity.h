#pragma once

#include "sim/explore/sweep/grid.h"
#include "sim/explore/sweep/sweep_target.h"

namespace tilesim {

/// 16 hexadecimal digits that stand for everything that decides a sweep's rows, on any host.
std::string identity_of(std::span<const SweepTarget> targets, const Grid& grid,
                        std::string_view version);

}  // namespace tilesim
