#pragma once

#include "compiler/codegen/sequential_code.h"
#include "isa/program/builder.h"

namespace tilesim {

/// Declares the code's blocks, and emits its steps with their parameter loads, ordering and
/// loops, and a halt. The builder already has the operators.
void emit_code(const SequentialCode& code, ProgramBuilder& builder,
               std::optional<int64_t> parameter_distance = {});

}  // namespace tilesim
