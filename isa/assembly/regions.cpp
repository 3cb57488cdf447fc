#include "isa/assembly/regions.h"

namespace tilesim::assembly {

std::optional<Mention> region_of(const Field& address, const Operands& operands,
                                 const Symbols& symbols) {
  const std::optional<Tokens> tokens = operands.find(address.name);
  return tokens && address.syntax == Syntax::pointer ? symbols.region_in(*tokens) : std::nullopt;
}

/// Moving the operand to an address that no other can have tells which of the footprint's it is.
std::optional<Tile> tile_of(const Field& address, Instruction instruction) {
  constexpr Address kMark(-1);
  const Address real(address.get(instruction, 1));
  address.set(instruction, 1, kMark.value);
  Footprint tiles = definition_of(instruction.opcode).semantics->footprint(instruction);
  tiles.reads.push_back(tiles.write);
  const auto marked = std::ranges::find(tiles.reads, kMark, &Tile::address);
  if (marked == tiles.reads.end()) return std::nullopt;
  marked->address = real;
  return *marked;
}

void take_tensor_types(Instruction& instruction, const Operands& operands, const Symbols& symbols) {
  using namespace field;  // NOLINT(google-build-using-namespace)
  const InstructionDef& def = definition_of(instruction.opcode);
  for (const auto& [address, its_type] : {std::pair{&dst, &type},
                                          {&src2, &type},
                                          {&src, &type},
                                          {&dst, &dst_type},
                                          {&src, &src_type},
                                          {&src2, &src2_type},
                                          {&weights, &weight_type},
                                          {&weight_scales, &scale_type},
                                          {&weight_zeros, &zero_type},
                                          {&indices, &index_type},
                                          {&bias, &bias_type}}) {
    const auto named = region_of(*address, operands, symbols);
    if (named && named->region.tile && def.has(*its_type)) {
      its_type->set(instruction, 0, static_cast<int64_t>(named->region.tile->type));
    }
  }
}

void check_regions(const Instruction& instruction, const Operands& operands,
                   const Symbols& symbols) {
  for (const Field* address : definition_of(instruction.opcode).fields) {
    const auto named = region_of(*address, operands, symbols);
    const std::optional<Tile> tile = named ? tile_of(*address, instruction) : std::nullopt;
    if (!tile) continue;
    const Token& name = named->name;
    const Region& region = named->region;
    if (tile->space != region.space) {
      throw TextError(name, "'{}' lies in the {}; accepted for {}: the {}", name.text,
                      name_of(region.space), address->name, name_of(tile->space));
    }
    const bool is_mask = address == &field::mask ||
                         (address == &field::dst && instruction.opcode == Opcode::vcompare);
    if (is_mask && region.tile && size_of(region.tile->type) != 1) {
      throw TextError(name, "'{}' is {}; accepted for {}: bool, int8, uint8", name.text,
                      name_of(region.tile->type), address->name);
    }
    const AddressRange used = tile->extent();
    const bool moves = address->get(instruction, 0) != 0;
    const bool inside = region.range.begin <= used.begin && used.end <= region.range.end;
    if (moves ? used.size() <= region.range.size() : inside) continue;
    throw TextError(name, "{} covers bytes {} to {} of '{}', which has {}", address->name,
                    used.begin - region.range.begin, used.end - region.range.begin - 1, name.text,
                    region.range.size());
  }
}

}  // namespace tilesim::assembly
