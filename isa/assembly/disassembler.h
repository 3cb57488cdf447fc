#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// The whole program as text that assembles to the same program.
std::string disassemble(const Program& program);

/// "word 12 (abs.s:7) of operator 'abs': vabs dst=...", for messages.
std::string describe_instruction(const Program& program, int64_t word);

}  // namespace tilesim
