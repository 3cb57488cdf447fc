#pragma once

#include "isa/program/memory_image.h"
#include "models/run_options.h"

namespace tilesim {

/// Runs a program from reset to its halt on an accelerator with a memory of its own. Throws a Fault
/// if the program faults. Without `direct_memory`, every burst goes through the TLM socket, which
/// takes more host time and the same cycles.
void simulate(const Program& program, const Settings& machine, MemoryImage& memory,
              const RunOptions& options = {}, bool direct_memory = true);

}  // namespace tilesim
