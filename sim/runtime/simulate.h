#pragma once

#include "isa/program/memory_image.h"
#include "models/interfaces/memory_stats.h"
#include "models/interfaces/run_options.h"
#include "models/top/core_design.h"

namespace tilesim {

/// Runs a program from reset to its halt on the machine's cores and memories. Throws a Fault
/// if the program faults. Without `direct_memory`, every burst goes through the TLM socket, which
/// takes more host time and, with the simple memory, the same cycles.
MemoryStats simulate(const Program& program, const Settings& machine, MemoryImage& memory,
                     const RunOptions& options = {}, bool direct_memory = true,
                     const CoreDesign& core = standard_core());

}  // namespace tilesim
