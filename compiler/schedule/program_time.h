#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// About how long a compiled program takes on its own machine, instruction by instruction. Unlike a
/// simulation, it takes each transfer as a whole.
Cycles time_of(const Program& program);

}  // namespace tilesim
