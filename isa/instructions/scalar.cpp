#include "isa/instructions/scalar.h"

namespace tilesim {

std::optional<int64_t> ScalarState::execute(const Instruction& instruction) {
  const int64_t rs = static_cast<int32_t>((*this)[instruction.rs]);
  const int64_t rt = static_cast<int32_t>((*this)[instruction.rt]);
  bool taken = false;
  switch (instruction.opcode) {
    case Opcode::li: set(instruction.rd, instruction.imm); break;
    case Opcode::addi: set(instruction.rd, rs + instruction.imm); break;
    case Opcode::add: set(instruction.rd, rs + rt); break;
    case Opcode::sub: set(instruction.rd, rs - rt); break;
    case Opcode::mul: set(instruction.rd, rs * rt); break;
    case Opcode::jump: taken = true; break;
    case Opcode::beq: taken = rs == rt; break;
    case Opcode::bne: taken = rs != rt; break;
    case Opcode::blt: taken = rs < rt; break;
    case Opcode::loop:
      set(instruction.rd, int64_t{(*this)[instruction.rd]} - 1);
      taken = (*this)[instruction.rd] != 0;
      break;
    default: break;
  }
  return taken ? std::optional(instruction.target) : std::nullopt;
}

void ScalarState::resolve(Instruction& instruction) const {
  if (instruction.opcode == Opcode::pload_near || instruction.opcode == Opcode::pload_far) {
    instruction.src = {Address(instruction.imm), instruction.rs};
  }
  for (const auto member : kPointers) {
    Pointer& pointer = instruction.*member;
    pointer = Address(static_cast<uint32_t>(pointer.offset.value + (*this)[pointer.base]));
  }
}

void ScalarState::set(Register name, int64_t value) {
  if (name == Register::zero) return;
  registers_.at(static_cast<size_t>(name)) = static_cast<uint32_t>(value);
}

}  // namespace tilesim
