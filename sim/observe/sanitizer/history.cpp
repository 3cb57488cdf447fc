#include "sim/observe/sanitizer/history.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

using Content = ByteState::Content;

Tile tile_of(Space space, AddressRange range) {
  return Tile::dense(space, range.begin, DataType::uint8, {range.size()});
}

/// Without the repetitions that strides of zero make.
TableEntries each_once(TableEntries bytes) {
  Tile& tile = bytes.entry;
  for (size_t axis = 0; axis < tile.rank(); ++axis) {
    if (tile.strides[axis] == 0) tile.shape[axis] = 1;
  }
  return bytes;
}

/// What an operator has left in room that is now another's is as good as unwritten.
bool is_unwritten(const ByteState& state, std::optional<size_t> owner) {
  return state.content == Content::unwritten || state.content == Content::gap ||
         (owner && state.owner && state.owner != owner);
}

std::string element_at(const TensorDecl& tensor, int64_t dense_offset) {
  return bracketed(index_at(dense_offset / size_of(tensor.type.element), tensor.type.shape));
}

}  // namespace

History::History(const Program& program, const Settings& machine, Findings& findings)
    : program_(program),
      alignment_(machine.scratchpad.alignment),
      findings_(findings),
      shadows_(program.memory_bytes, machine.scratchpad.addressable(), program.cores) {
  Shadow& memory = shadows_.memory();
  // One tensor may lie in the gaps of another. A view has none of its own.
  std::vector<Tile> tensors;
  for (const TensorDecl& tensor : program.tensors) {
    if (tensor.lies_in(Space::memory) && tensor.writer == tensor.producer) {
      tensors.push_back(tensor.tile());
    }
  }
  const auto has_gaps = [](const Tile& tile) { return tile.extent().size() > tile.bytes(); };
  if (std::ranges::any_of(tensors, has_gaps)) {
    for (const Tile& tile : tensors)
      memory.assign(tile_of(tile.space, tile.extent()), {Content::gap});
    for (const Tile& tile : tensors) memory.assign(tile, {Content::unwritten});
  }

  const auto give = [&](Address address, size_t bytes) {
    memory.assign(tile_of(Space::memory, {address, address + bytes}), {Content::value});
  };
  for (const ConstantDecl& constant : program.constants)
    give(constant.address, constant.bytes.size());
  for (const BlockDecl& block : program.blocks) give(block.address, block.block.bytes().size());
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    memory.assign(input->tile(), {Content::value});
  }
}

void History::add_race(const Starting& starting, std::string_view did, const Finding::Party& other,
                       const Site& site) {
  const auto queue = [&](UnitId id) { return units_[id.unit].name; };
  const UnitId first = other.actor.unit;
  const UnitId second = starting.actor.unit;
  findings_.add(
      {Finding::Kind::race,
       site,
       {did, starting.actor},
       other,
       first.core == second.core
           ? fmt::format("no wait orders these two, in the {} and the {} queue", queue(first),
                         queue(second))
           : fmt::format(
                 "no wait orders these two, in the {} queue of core {} and the {} queue of core {}",
                 queue(first), first.core, queue(second), second.core)});
}

void History::read(const Starting& reader, const OperandAccess& operand, const Region* home,
                   Undefined& undefined) {
  const Space space = operand.tile.space;
  Shadow& shadow = shadows_.of(space, reader.actor);
  if (!operand.is_within(shadow.size())) return;
  const TableEntries bytes = each_once(operand.used);
  const bool owned = home != nullptr && home->owner;
  const bool own_buffer =
      owned && home->owner == reader.owner && home->kind == Region::Kind::buffer;

  // Usually all the bytes are values from one operator, and there is no more to look at.
  bool plain = true;
  const ByteState* newest = nullptr;
  shadow.visit(bytes, [&](const ByteState& state, AddressRange range) {
    if (!reader.after.covers(state.writer.unit, state.writer.number)) {
      add_race(reader, "read", {"written", state.writer}, {space, range, home});
    }
    plain &= state.content == Content::value && (newest == nullptr || state.owner == newest->owner);
    if (newest == nullptr || state.issued > newest->issued) newest = &state;
  });

  // In a tensor, the latest write tells whose it is, unless the reader is changing it in place.
  std::optional<size_t> owner;
  if (own_buffer) owner = reader.owner;
  if (owned && !own_buffer && newest->owner != reader.owner) owner = newest->owner;
  if (!plain || is_unwritten(*newest, owner))
    find_undefined(reader, operand, home, owner, undefined);
  shadow.note_read(bytes, reader.actor);
}

int64_t History::padding_in(Shadow& scratchpad, AddressRange range,
                            std::optional<size_t> owner) const {
  const Address line(range.begin.value - range.begin.value % alignment_);
  for (Address byte = range.begin + -1; byte >= line; byte += -1) {
    if (is_unwritten(scratchpad.at(byte), owner)) continue;
    return std::min(range.end, line + alignment_) - range.begin;
  }
  return 0;
}

void History::find_undefined(const Starting& reader, const OperandAccess& operand,
                             const Region* home, std::optional<size_t> owner,
                             Undefined& undefined) {
  const Space space = operand.tile.space;
  Shadow& shadow = shadows_.of(space, reader.actor);
  shadow.visit(each_once(operand.used), [&](const ByteState& state, AddressRange range) {
    const bool unwritten = is_unwritten(state, owner);
    // A parameter load may go on past the block's last field.
    if (unwritten ? reader.inst.role == UnitRole::parameters : state.content == Content::value)
      return;
    undefined.ranges.push_back(range);
    if (!unwritten) {
      undefined.unwritten |= state.content == Content::from_unwritten;
      if (state.content == Content::from_padding && !undefined.leak) undefined.leak = state.leak;
      return;
    }
    const int64_t padding = state.content == Content::gap ? range.size()
                            : space == Space::scratchpad  ? padding_in(shadow, range, owner)
                                                          : 0;
    if (padding > 0 && !undefined.leak) {
      undefined.leak = {reader.actor, {space, {range.begin, range.begin + padding}, home}};
    }
    if (padding == range.size()) return;
    undefined.unwritten = true;
    findings_.add({Finding::Kind::unwritten_read,
                   {space, {range.begin + padding, range.end}, home},
                   {"read", reader.actor},
                   {"left over from an earlier use of this room, written", state.writer}});
  });
}

void History::write(const Starting& writer, const OperandAccess& operand, const Region* home,
                    const Undefined& undefined, ByteView affected) {
  const Tile& tile = operand.tile;
  Shadow& shadow = shadows_.of(tile.space, writer.actor);
  if (!operand.is_within(shadow.size())) return;
  const ByteState* ordered = nullptr;
  shadow.visit(operand.used, [&](const ByteState& state, AddressRange range) {
    if (&state == ordered) return;
    ordered = &state;
    const auto check = [&](std::string_view did, const Actor& actor) {
      if (writer.after.covers(actor.unit, actor.number)) return;
      ordered = nullptr;
      if (did == "read") findings_.withdraw_unwritten_read(actor);
      add_race(writer, "written", {did, actor}, {tile.space, range, home});
    };
    check("written", state.writer);
    for (const Actor& reader : state.readers) check("read", reader);
  });

  ByteState state{Content::value, writer.actor, writer.inst.issued};
  if (home != nullptr && home->owner == writer.owner) state.owner = home->owner;
  ByteState tainted = state;
  tainted.content = undefined.unwritten ? Content::from_unwritten : Content::from_padding;
  tainted.leak = undefined.leak.value_or(Leak());
  const size_t bytes = operand.used.entry.bytes();
  for (size_t i = 0; i < operand.used.offsets.size(); ++i) {
    const Tile entry = operand.used.at(i);
    shadow.assign(entry, state);
    if (!affected.empty()) shadow.assign(entry, tainted, affected.subspan(i * bytes, bytes));
  }
}

void History::check_output(const TensorDecl& output, const Region& region) {
  int64_t offset = 0;
  shadows_.memory().visit({output.tile(), {0}}, [&](const ByteState& state, AddressRange range) {
    const int64_t first = std::exchange(offset, offset + range.size());
    const Site site{Space::memory, range, &region};
    if (is_unwritten(state, region.owner)) {
      const std::string whose =
          output.writer ? fmt::format(", of operator '{}'",
                                      printable(program_.operators[*output.writer].name))
                        : "";
      findings_.add({.kind = Finding::Kind::unwritten_output,
                     .site = site,
                     .detail = fmt::format("the first is in element {}{}",
                                           element_at(output, first), whose)});
    } else if (state.content == Content::from_padding) {
      findings_.add({Finding::Kind::padding,
                     site,
                     {"the result was stored", state.writer},
                     {"the padding was read", state.leak.reader},
                     fmt::format("the first is in element {}; the padding begins with {}",
                                 element_at(output, first), state.leak.site.text())});
    }
  });
}

Bytes History::mask(const TableEntries& bytes) {
  Bytes mask;
  shadows_.of(bytes.entry.space, {}).visit(bytes, [&](const ByteState& state, AddressRange range) {
    mask.insert(mask.end(), range.size(), state.content == Content::value ? 0xFF : 0);
  });
  return mask;
}

}  // namespace tilesim
