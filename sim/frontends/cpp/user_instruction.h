#pragma once

#include <tilesim/extension.h>

#include "isa/encoding/table.h"

namespace tilesim {

/// A user's definition, and the row that is made of it.
struct UserInstruction {
  api::Instruction definition;
  std::vector<Field> operands;
  InstructionDef row;
};

/// The one that an instruction of the table's users' range came from.
const UserInstruction& user_instruction(Opcode opcode);

/// Calls the user's functions, and checks what they give.
extern const InstructionSemantics kUserSemantics;

}  // namespace tilesim
