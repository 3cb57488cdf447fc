#pragma once

#include "compiler/codegen/instruction_selector.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {

/// Goes through a kernel's tiles in the schedule's order, with the loads and stores around each.
void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace);

}  // namespace tilesim
