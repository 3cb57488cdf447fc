#include "isa/program/run_in_order.h"

#include "isa/base/interrupt.h"
#include "isa/encoding/table.h"
#include "isa/semantics/plans/plan.h"
#include "isa/semantics/scalar.h"
#include "isa/semantics/transfer.h"

namespace tilesim {

void for_each_issued(const Program& program,
                     const std::function<void(const Instruction&, bool taken)>& visit) {
  if (program.cores > 1) throw std::logic_error("several cores have no one order");
  ScalarState registers;
  for (int64_t word = 0;;) {
    leave_if_interrupted();
    Instruction instruction = decode(std::span(program.code).subspan(word));
    if (instruction.opcode == Opcode::halt) return;
    const std::optional<int64_t> target = registers.execute(instruction);
    word = target.value_or(word + encoding_of(instruction.opcode).words);
    registers.resolve(instruction);
    visit(instruction, target.has_value());
  }
}

void InOrderCore::execute(const Instruction& instruction) {
  const auto bytes_of = [&](const Tile& tile) {
    return tile.space == Space::memory ? memory : ByteSpan(scratchpad);
  };
  const InstructionDef& def = definition_of(instruction.opcode);
  ParamBytes& block = blocks.at(static_cast<size_t>(instruction.params));
  if (def.unit == Unit::params) {
    std::copy_n(&memory[instruction.src.offset.value], instruction.bytes, block.begin());
  }
  if (!def.semantics) return;

  const auto [write, reads] = def.semantics->footprint(instruction);
  if (instruction.opcode == Opcode::store_indexed) {
    const auto [entry, offsets] = select_entries(write, reads[1], scratchpad);
    return scatter(entry, offsets, gather(reads[0], scratchpad), memory);
  }
  Bytes result(write.bytes());
  if (def.semantics->execute != nullptr) {
    compute(*def.semantics, {instruction, block, scratchpad, result, kernels});
  } else if (instruction.opcode == Opcode::load_indexed) {
    const auto [entry, offsets] = select_entries(reads[0], reads[1], scratchpad);
    gather(entry, offsets, memory, result);
  } else {
    gather(reads[0], bytes_of(reads[0]), result);
  }
  scatter(write, result, bytes_of(write));
}

void run_in_order(const Program& program, ByteSpan memory, const simd::KernelSet* kernels) {
  InOrderCore core{memory, kernels, Bytes(program.settings.scratchpad.addressable())};
  for_each_issued(
      program, [&](const Instruction& instruction, bool /*taken*/) { core.execute(instruction); });
}

}  // namespace tilesim
