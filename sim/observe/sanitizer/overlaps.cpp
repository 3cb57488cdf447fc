#include "sim/observe/sanitizer/overlaps.h"

#include "isa/encoding/table.h"
#include "isa/program/overlapping.h"

namespace tilesim {
namespace {

std::vector<Region> overlapping_regions(const Program& program, int64_t alignment) {
  std::set<std::string_view> named;
  for (const OperandDecl& operand : program.operands) named.insert(operand.name);
  std::vector<Region> all = declared_regions(program, alignment);
  std::erase_if(all, [&](const Region& one) { return one.owner && !named.contains(one.name); });
  return overlapping(std::move(all));
}

}  // namespace

Overlaps::Overlaps(const Program& program, const Settings& machine, Findings& findings)
    : program_(program),
      findings_(findings),
      regions_(overlapping_regions(program, machine.scratchpad.alignment)),
      shadows_(regions_.empty() ? 0 : program.memory_bytes,
               regions_.empty() ? 0 : machine.scratchpad.addressable(), program.cores) {
  for (const auto& [name, of] : program.aliases) aliases_.insert({{name, of}, {of, name}});
  const auto give = [&](std::string_view name, const Tile& tile) {
    Holders holders = around(tile);
    std::erase_if(holders, [&](const Region* one) { return one->name != name; });
    write({}, tile, holders);
  };
  const auto tile_of = [](Address address, ByteView bytes) {
    return Tile::dense(Space::memory, address, DataType::uint8, {std::ssize(bytes)});
  };
  for (const auto& [name, at, bytes] : program.constants) give(name, tile_of(at, bytes));
  for (const auto& [name, at, block, line] : program.blocks) give(name, tile_of(at, block.bytes()));
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    give(input->name, input->tile());
  }
}

Overlaps::Holders Overlaps::around(const Tile& tile, size_t core) const {
  const auto [begin, end] = tile.extent();
  Holders holders;
  for (const Region& one : regions_) {
    if (one.space == tile.space && one.core.value_or(core) == core && one.range.begin <= begin &&
        end <= one.range.end) {
      holders.push_back(&one);
    }
  }
  return holders;
}

Overlaps::Holders Overlaps::named(const DynamicInstruction& inst, const Tile& tile,
                                  bool writes) const {
  const auto operands =
      std::ranges::equal_range(program_.operands, inst.word, {}, &OperandDecl::word);
  std::set<std::string_view> names;
  for (const Field* address : definition_of(inst.decoded.opcode).fields) {
    // Partial sums are read and written.
    const bool suits = address == &field::acc || (address == &field::dst) == writes;
    const auto found = std::ranges::find(operands, address->name, &OperandDecl::operand);
    if (suits && found != operands.end() && address->syntax == Syntax::pointer &&
        address->get(inst.decoded, 1) == tile.address.value) {
      names.insert(found->name);
    }
  }
  Holders holders = around(tile, inst.core);
  std::erase_if(holders, [&](const Region* one) { return !names.contains(one->name); });
  return holders;
}

bool Overlaps::are_aliases(const Region& a, const Region& b) const {
  // A tensor's `writer` makes it a view of that operator's result.
  const bool views = a.owner && a.owner == b.owner && a.kind != Region::Kind::buffer &&
                     b.kind != Region::Kind::buffer;
  return views || a.name == b.name || aliases_.contains({a.name, b.name});
}

void Overlaps::on_start(const DynamicInstruction& inst, const Accesses& accesses) {
  if (regions_.empty()) return;
  const Actor actor = actor_of(inst);
  for (const OperandAccess& operand : accesses.reads) {
    if (!operand.is_within(shadows_.of(operand.tile.space, actor).size())) continue;
    Holders holders = named(inst, operand.tile, /*writes=*/false);
    if (const Holders all = around(operand.tile, inst.core); all.size() == 1) holders = all;
    for (const Region* region : holders) read(actor, operand.used, *region);
  }
  if (!accesses.write) return;
  const Tile& tile = accesses.write->tile;
  if (!accesses.write->is_within(shadows_.of(tile.space, actor).size())) return;
  const Holders holders = named(inst, tile, /*writes=*/true);
  const TableEntries& used = accesses.write->used;
  for (size_t i = 0; i < used.offsets.size(); ++i) {
    write(actor, used.at(i), holders.empty() ? around(tile, inst.core) : holders);
  }
}

void Overlaps::check_outputs() {
  for (const TensorDecl* output : program_.tensors_with(TensorRole::output)) {
    for (const Region* region : around(output->tile())) {
      if (region->name == output->name) read({}, {output->tile(), {0}}, *region);
    }
  }
}

void Overlaps::read(const Actor& reader, const TableEntries& bytes, const Region& region) {
  const Bytes& own = written(region, reader);
  shadows_.of(region.space, reader).visit(bytes, [&](const ByteState& state, AddressRange range) {
    const Region* other = state.holder;
    if (other == nullptr || state.writer.number < 0 || are_aliases(region, *other)) return;
    // What a dead declaration has left among the bytes of a live one may be mere padding.
    if (!own.empty()) {
      const std::span part = std::span(own).subspan(range.begin - region.range.begin, range.size());
      if (std::ranges::find(part, 1) == part.end()) return;
    }
    const auto span = [](const Region& one) {
      return fmt::format("{} ({:#x} to {:#x})", one.title(), one.range.begin.value,
                         one.range.end.value - 1);
    };
    findings_.add({Finding::Kind::overlap,
                   {region.space, range, &region},
                   {"read as part of the first", reader},
                   {"written as part of the second", state.writer},
                   fmt::format("{} is overwritten through {}; if that is meant, declare an .alias",
                               span(region), span(*other))});
  });
}

void Overlaps::write(const Actor& writer, const Tile& tile, const Holders& holders) {
  if (regions_.empty()) return;
  for (const Region* region : holders) {
    Bytes& own = written(*region, writer);
    own.resize(region->range.size());
    shadows_.of(tile.space, writer)
        .visit({tile, {0}}, [&](const ByteState& /*state*/, AddressRange range) {
          std::fill_n(&own[range.begin - region->range.begin], range.size(), 1);
        });
  }
  shadows_.of(tile.space, writer)
      .assign(tile, {.writer = writer, .holder = holders.size() == 1 ? holders[0] : nullptr});
}

}  // namespace tilesim
