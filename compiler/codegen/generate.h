#pragma once

#include "compiler/codegen/sequential_code.h"
#include "compiler/memory/allocation.h"

namespace tilesim {

/// The instructions of every tile. Nodes for which the model would have too many are added to
/// `failures`. Unless `compact`, dense tiles go row by row too.
SequentialCode select_instructions(const KernelModule& module, const Schedule& schedule,
                                   const Allocation& allocation, bool compact, Failures& failures);

/// Declares all that the module has, and lets the queues of the code overlap. The program takes the
/// module's constants, and has passed `check_program`.
Program generate_program(const SequentialCode& code, KernelModule module, const Schedule& schedule,
                         const Allocation& allocation, const Settings& settings,
                         std::optional<int64_t> parameter_distance);

}  // namespace tilesim
