#pragma once

#include "compiler/codegen/sequential_code.h"
#include "isa/program/builder.h"

namespace tilesim {

/// Declares the code's blocks, and emits it with its parameter loads and its ordering, and a halt.
/// The builder already has the operators.
void emit_code(const SequentialCode& code, ProgramBuilder& builder,
               std::optional<int64_t> parameter_distance = {});

}  // namespace tilesim
