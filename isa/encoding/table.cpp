#include "isa/encoding/table.h"

#include "isa/encoding/extensions.h"

namespace tilesim {
namespace {

std::vector<InstructionDef> built_in() {
  std::vector<InstructionDef> all;
  for (const auto family :
       {sequencer_instructions, transfer_instructions, matrix_instructions, unary_instructions,
        float_instructions, binary_instructions, select_instructions, reduction_instructions}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  std::ranges::sort(all, {}, &InstructionDef::opcode);
  return all;
}

}  // namespace

std::span<const InstructionDef> instruction_table() {
  static const std::vector<InstructionDef> table = with_extensions(built_in());
  return table;
}

const InstructionDef* find_definition(uint8_t opcode) {
  static const auto by_opcode = [] {
    std::array<const InstructionDef*, 256> definitions{};
    for (const InstructionDef& def : instruction_table())
      definitions.at(static_cast<size_t>(def.opcode)) = &def;
    return definitions;
  }();
  return by_opcode.at(opcode);
}

const InstructionDef& definition_of(Opcode opcode) {
  if (const InstructionDef* def = find_definition(static_cast<uint8_t>(opcode))) return *def;
  throw InputError("no instruction has the opcode {:#04x}", static_cast<int>(opcode));
}

Unit unit_of(const Instruction& instruction) {
  if (instruction.signals()) return instruction.from;
  if (instruction.waits()) return instruction.to;
  return definition_of(instruction.opcode).unit;
}

}  // namespace tilesim
