#include "isa/semantics/scalar.h"

#include <utility>

#include "isa/semantics/semantics.h"

namespace tilesim {

std::optional<int64_t> ScalarState::execute(const Instruction& instruction) {
  const int64_t rs = static_cast<int32_t>((*this)[instruction.rs]);
  const int64_t rt = static_cast<int32_t>((*this)[instruction.rt]);
  bool taken = false;
  segment_ = std::exchange(next_segment_, 0);
  switch (instruction.opcode) {
    case Opcode::li: set(instruction.rd, instruction.imm); break;
    case Opcode::addi: set(instruction.rd, rs + instruction.imm); break;
    case Opcode::add: set(instruction.rd, rs + rt); break;
    case Opcode::sub: set(instruction.rd, rs - rt); break;
    case Opcode::mul: set(instruction.rd, rs * rt); break;
    case Opcode::coreid: set(instruction.rd, core_); break;
    case Opcode::segment: next_segment_ = instruction.imm; break;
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
  if (instruction.names_core()) {
    instruction.core += static_cast<int32_t>((*this)[std::exchange(instruction.rs, {})]);
  }
  const bool loads_block =
      instruction.opcode == Opcode::pload_near || instruction.opcode == Opcode::pload_far;
  if (loads_block) instruction.src = {Address(instruction.imm), instruction.rs};
  for (const auto member : kPointers) {
    Pointer& pointer = instruction.*member;
    pointer = Address(static_cast<uint32_t>(pointer.offset.value + (*this)[pointer.base]));
  }
  if (segment_ == 0) return;
  for (const auto member : {&Instruction::dst, &Instruction::src}) {
    const bool is_block = loads_block && member == &Instruction::src;
    if (is_block || instruction.space_of(member) == Space::memory) {
      (instruction.*member).offset += segment_start();
    }
  }
}

void ScalarState::set(Register name, int64_t value) {
  if (name == Register::zero) return;
  registers_.at(static_cast<size_t>(name)) = static_cast<uint32_t>(value);
}

std::vector<InstructionDef> sequencer_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  return {
    {Opcode::nop, "nop", Unit::sequencer, {}, 0, "", {}, "Does nothing."},
    {Opcode::halt, "halt", Unit::sequencer, {}, 0, "", {}, "Waits until every unit is idle, then stops the core. The run ends with the last core."},
    {Opcode::li, "li", Unit::sequencer, {&rd, &imm}, 2, "", {}, "`rd = imm`"},
    {Opcode::addi, "addi", Unit::sequencer, {&rd, &rs, &imm}, 3, "", {}, "`rd = rs + imm`"},
    {Opcode::add, "add", Unit::sequencer, {&rd, &rs, &rt}, 3, "", {}, "`rd = rs + rt`"},
    {Opcode::sub, "sub", Unit::sequencer, {&rd, &rs, &rt}, 3, "", {}, "`rd = rs - rt`"},
    {Opcode::mul, "mul", Unit::sequencer, {&rd, &rs, &rt}, 3, "", {}, "`rd = rs * rt`"},
    {Opcode::jump, "jump", Unit::sequencer, {&target}, 1, "", {}, "Goes to `target`."},
    {Opcode::beq, "beq", Unit::sequencer, {&rs, &rt, &target}, 3, "", {}, "Goes to `target` if `rs == rt`."},
    {Opcode::bne, "bne", Unit::sequencer, {&rs, &rt, &target}, 3, "", {}, "Goes to `target` if `rs != rt`."},
    {Opcode::blt, "blt", Unit::sequencer, {&rs, &rt, &target}, 3, "", {}, "Goes to `target` if `rs < rt`, as signed numbers."},
    {Opcode::loop, "loop", Unit::sequencer, {&rd, &target}, 2, "", {}, "Subtracts 1 from `rd`, and goes to `target` unless that leaves 0."},
    {Opcode::segment, "segment", Unit::sequencer, {&number}, 1, "", {},
     "Adds `number` * 2^32 to the memory address of the very next instruction, which otherwise lies in the first 4 GiB."},
    {Opcode::coreid, "coreid", Unit::sequencer, {&rd}, 1, "", {}, "`rd` = the number of this core, from 0"},
    {Opcode::signal, "signal", Unit::sequencer, {&from, &to, &flag}, 2, "", {},
     "Joins queue `from`. Adds 1 to the counter once everything before it in that queue has ended."},
    {Opcode::wait, "wait", Unit::sequencer, {&from, &to, &flag}, 2, "", {},
     "Joins queue `to`, and holds it up until it can take 1 from the counter."},
    {Opcode::signal_core, "signal.core", Unit::sequencer, {&from, &to, &core, &rs, &flag}, 3, "", {},
     "As `signal`, to the queue `to` of core `core + rs`."},
    {Opcode::wait_core, "wait.core", Unit::sequencer, {&from, &to, &core, &rs, &flag}, 3, "", {},
     "As `wait`, for the queue `from` of core `core + rs`."},
    {Opcode::pload_near, "pload.near", Unit::params, {&pd, &rs, &offset, &bytes}, 3, "", {},
     "Loads a parameter block from memory at `rs + offset`."},
    {Opcode::pload_far, "pload.far", Unit::params, {&pd, &rs, &bytes}, 2, "", {},
     "Loads a parameter block from memory at the whole address in `rs`."},
  };
  // clang-format on
}

}  // namespace tilesim
