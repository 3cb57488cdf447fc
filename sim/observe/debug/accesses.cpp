#include "sim/observe/debug/accesses.h"

#include "isa/encoding/table.h"

namespace tilesim {

bool OperandAccess::is_within(int64_t memory_size) const {
  if (used.offsets.empty() || used.entry.elements() == 0) return false;
  const auto [begin, end] = used.entry.extent();
  const auto [least, most] = std::ranges::minmax(used.offsets);
  return AddressRange{begin + least, end + most}.within(memory_size);
}

Accesses::Accesses(const DynamicInstruction& inst, ByteView scratchpad) {
  const Instruction& instruction = inst.decoded;
  if (inst.role == UnitRole::parameters) {
    reads.emplace_back(
        Tile::dense(Space::memory, instruction.src.offset, DataType::uint8, {instruction.bytes}));
    return;
  }
  const Footprint tiles = definition_of(instruction.opcode).semantics->footprint(instruction);
  reads.reserve(tiles.reads.size());
  for (const Tile& tile : tiles.reads) reads.emplace_back(tile);
  write.emplace(tiles.write);
  if (!instruction.is_indexed()) return;
  OperandAccess& table = tiles.write.space == Space::memory ? *write : reads[0];
  try {
    table.used = select_entries(table.tile, tiles.reads[1], scratchpad);
  } catch (const Fault&) {  // the machine is about to say so itself
    table.used.offsets.clear();
  }
}

}  // namespace tilesim
