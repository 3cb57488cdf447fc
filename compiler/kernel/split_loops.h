#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Lowering merges the dense axes of an elementwise kernel into one loop. This splits them again
/// wherever another kernel tells them apart in the same buffer, so that the two can be cut alike.
std::vector<Kernel> split_loops(const KernelModule& module);

}  // namespace tilesim
