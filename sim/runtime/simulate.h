#pragma once

#include "isa/program/memory_image.h"
#include "models/interfaces/run_options.h"
#include "models/top/core_design.h"

namespace tilesim {

/// Runs a program from reset to its halt on a system of one core and its memory. Throws a Fault
/// if the program faults. Without `direct_memory`, every burst goes through the TLM socket, which
/// takes more host time and the same cycles.
void simulate(const Program& program, const Settings& machine, MemoryImage& memory,
              const RunOptions& options = {}, bool direct_memory = true,
              const CoreDesign& core = standard_core());

}  // namespace tilesim
