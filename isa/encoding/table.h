#pragma once

// The instruction set. The encoder, the decoder, the assembler, the disassembler and the manual
// all read this table.

#include "isa/semantics/semantics.h"

namespace tilesim {

std::span<const InstructionDef> instruction_table();

/// Null if no instruction has this opcode.
const InstructionDef* find_definition(uint8_t opcode);
const InstructionDef& definition_of(Opcode opcode);

Unit unit_of(const Instruction& instruction);

}  // namespace tilesim
