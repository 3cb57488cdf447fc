#pragma once

#include "compiler/codegen/schedule.h"
#include "isa/program/builder.h"

namespace tilesim {

/// Declares the schedule's blocks, and emits its steps with their parameter loads, ordering and
/// loops, and a halt. The builder already has the operators.
void emit_schedule(const Schedule& schedule, ProgramBuilder& builder,
                   std::optional<int64_t> parameter_distance = {});

}  // namespace tilesim
