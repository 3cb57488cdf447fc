#pragma once

#include "compiler/memory/plan.h"
#include "isa/program/builder.h"

namespace tilesim {

/// Declares a module's operators, groups, constants, buffers and tensors. The program takes the
/// constants.
void declare(ProgramBuilder& builder, KernelModule module, const Plan& plan);

}  // namespace tilesim
