#pragma once

#include "sim/sweep/grid.h"
#include "sim/sweep/subject.h"

namespace tilesim {

/// 16 hexadecimal digits that stand for everything that decides a sweep's rows, on any host.
std::string identity_of(std::span<const Subject> subjects, const Grid& grid,
                        std::string_view version);

}  // namespace tilesim
