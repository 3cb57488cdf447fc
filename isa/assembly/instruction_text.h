#pragma once

// One instruction to text and back.

#include "isa/assembly/symbols.h"
#include "isa/program/builder.h"

namespace tilesim::assembly {

const InstructionDef& definition_named(const Token& mnemonic);

/// Strides that the statement leaves out get the builder's defaults. The builder learns which
/// declarations the addresses name, so this must be the next instruction that it gets.
Instruction parse_instruction(const Statement& statement, const Symbols& symbols,
                              ProgramBuilder& builder);

std::string format_value(const Field& field, const Instruction& instruction);

/// Every field is shown, defaults included. A branch goes to `target_label` if there is one.
std::string format_instruction(const Instruction& instruction, std::string_view target_label = "");

}  // namespace tilesim::assembly
