#pragma once

#include "compiler/codegen/sequential_code.h"
#include "isa/program/builder.h"

namespace tilesim {

/// Declares the blocks of each core's code, and emits it with its parameter loads and its ordering,
/// and a halt. The builder already has the operators.
void emit_code(std::span<const SequentialCode> cores, ProgramBuilder& builder,
               std::optional<int64_t> parameter_distance = {});

}  // namespace tilesim
