#pragma once

#include "compiler/codegen/sequential_code.h"

namespace tilesim {

/// Adds the `signal` and `wait` steps that keep every read and write in its order across queues,
/// and none that the others already imply. Each signal comes before its wait in the code, so the
/// result cannot deadlock at any queue depth.
std::vector<MachineInstruction> with_ordering(std::span<const MachineInstruction> steps);

}  // namespace tilesim
