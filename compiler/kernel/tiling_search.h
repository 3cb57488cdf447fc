#pragma once

#include "compiler/kernel/tiling.h"

namespace tilesim {

/// The tiling with the fewest estimated cycles among those that fit. Throws an InputError if none
/// does.
Tiling choose_tiling(const Nest& nest, const Headroom& headroom, const Settings& settings);

}  // namespace tilesim
