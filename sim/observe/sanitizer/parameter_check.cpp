#include "sim/observe/sanitizer/parameter_check.h"

namespace tilesim {

ParameterCheck::ParameterCheck(const Program& program, const Regions& regions, Findings& findings)
    : regions_(regions), findings_(findings) {
  for (const BlockDecl& block : program.blocks) blocks_[block.address] = &block;
}

Site ParameterCheck::site_of(const DynamicInstruction& inst, Address address, int64_t bytes) const {
  const Tile first = Tile::dense(Space::memory, address, DataType::uint8, {1});
  return {Space::memory,
          {address, address + bytes},
          regions_.home_of(first, inst.owner, /*writes=*/false).region};
}

void ParameterCheck::on_fetch(const DynamicInstruction& inst) {
  const InstructionDef& row = definition_of(inst.decoded.opcode);
  const auto& [declared, loader] = loaded_.at(static_cast<size_t>(inst.decoded.params));
  if (row.block.empty() || declared == nullptr) return;
  const BlockLayout& held = declared->block.layout();
  if (held.name == row.block) return;
  const std::vector<BlockField>& wanted = block_layout(row.block).fields;
  const auto name = &BlockField::name;
  if (std::ranges::mismatch(wanted, held.fields, {}, name, name).in1 == wanted.end()) return;
  findings_.add({Finding::Kind::stray_parameters,
                 site_of(inst, declared->address, std::ssize(declared->block.bytes())),
                 {"read", actor_of(inst)},
                 {"loaded", loader},
                 fmt::format("the block has the layout '{}', but {} reads '{}'", held.name,
                             row.mnemonic, row.block)});
}

void ParameterCheck::on_issue(const DynamicInstruction& inst) {
  const Instruction& instruction = inst.decoded;
  const Actor actor = actor_of(inst);
  if (instruction.rd != Register::zero) setters_.at(static_cast<size_t>(instruction.rd)) = actor;
  if (inst.role != UnitRole::parameters) return;

  const Address address = instruction.src.offset;
  const auto found = blocks_.find(address);
  loaded_.at(static_cast<size_t>(instruction.params)) = {
      found != blocks_.end() ? found->second : nullptr, actor};
  if (found != blocks_.end()) return;
  findings_.add({Finding::Kind::stray_parameters,
                 site_of(inst, address, instruction.bytes),
                 {"loaded", actor},
                 {"the base was set", setters_.at(static_cast<size_t>(instruction.rs))},
                 fmt::format("no block starts there; the base r{} holds {:#x}",
                             static_cast<int>(instruction.rs),
                             static_cast<uint32_t>(address.value - instruction.imm))});
}

}  // namespace tilesim
