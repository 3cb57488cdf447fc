#pragma once

#include "compiler/codegen/instruction_selector.h"
#include "compiler/memory/allocation.h"

namespace tilesim {

/// Emits a fused group's steps as a software pipeline, in which loads run a step ahead and each
/// stage a step behind the one before. `dumped` says for each buffer whether a dump shows it.
void emit_fused(InstructionSelector& selector, const KernelModule& module, const Schedule& schedule,
                const Group& group, const Allocation& allocation, const std::vector<bool>& dumped);

}  // namespace tilesim
