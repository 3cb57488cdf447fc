#pragma once

#include "compiler/codegen/instruction_selector.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {

/// Emits a kernel's tile loops as a software pipeline: the loads of a tile come `depth` tiles
/// before its arithmetic and stores, so that no full queue holds them back. A tile loop stays a
/// loop, unrolled until its slots come round. Tiles that differ from their neighbours, as at an
/// edge, are peeled off.
void emit_kernel(InstructionSelector& selector, const Kernel& kernel,
                 const KernelSchedule& schedule, const Allocation& allocation, Address workspace);

}  // namespace tilesim
