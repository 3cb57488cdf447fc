#pragma once

#include <vector>

#include "isa/encoding/fields.h"
#include "isa/instructions/behaviour.h"

namespace tilesim {

/// Everything that there is to know about one instruction.
struct Row {
  Opcode opcode;
  std::string_view mnemonic;
  /// For `signal` and `wait` the operands decide instead; see `unit_of`.
  Unit unit;
  /// In the order of the assembly text and of the encoding. The first `required` have no default.
  std::vector<const Field*> fields;
  size_t required;
  /// The layout that `params` is read with, or empty.
  std::string_view block;
  /// Null unless the instruction works on tiles.
  const Behaviour* behaviour;
  std::string_view summary;
};

std::span<const Row> instruction_table();

/// Null if no instruction has this opcode.
const Row* find_row(uint8_t opcode);
const Row& row_of(Opcode opcode);

Unit unit_of(const Instruction& instruction);

}  // namespace tilesim
