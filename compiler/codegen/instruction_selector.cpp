#include "compiler/codegen/instruction_selector.h"

#include "compiler/kernel/buffer_view.h"

namespace tilesim {
namespace {

constexpr size_t kTileAxes = std::tuple_size_v<Triple>;
constexpr size_t kWindowAxes = std::tuple_size_v<Pair>;

/// The axes that an instruction with `kept` axes has no room for.
Dims outer_axes(const Dims& shape, size_t kept) {
  return shape.part(0, shape.size() - std::min(kept, shape.size()));
}

Address part_at(const Tile& tile, const Dims& outer_index) {
  return tile.address + outer_index.dot(tile.strides);
}

/// A transfer follows the order in memory. The vector unit follows that of its destination, but
/// when it transposes, its rows lie along the longer of the two innermost axes.
Dims visiting_order(std::span<const Tile> tiles) {
  const auto external = std::ranges::find(tiles, Space::memory, &Tile::space);
  Dims order = storage_order(external != tiles.end() ? *external : tiles[0]);
  if (external != tiles.end() || tiles.size() != 2 || order.size() < 2) return order;
  const Dims& shape = tiles[0].shape;
  const int64_t innermost = storage_order(tiles[1]).back();
  if (tiles[1].strides[order.back()] != 0 && shape[innermost] > shape[order.back()]) {
    std::swap(order[inverse_order(order)[innermost]], order.back());
  }
  return order;
}

}  // namespace

void InstructionSelector::transfer(const Tile& dst, const Tile& src) {
  const Opcode opcode = src.space == Space::memory   ? Opcode::load
                        : dst.space == Space::memory ? Opcode::store
                                                     : Opcode::vconvert;
  // Moved as integers of the same size, floats keep every bit.
  const auto as_bits = [&](const Tile& tile) {
    if (opcode != Opcode::vconvert || !is_float(tile.type)) return tile;
    return tile.as(integer_like(tile.type));
  };
  elementwise(Instruction{.opcode = opcode}, as_bits(dst), {as_bits(src)});
}

void InstructionSelector::elementwise(Primitive primitive, const Tile& dst,
                                      const std::vector<Tile>& sources) {
  if (dst.elements() == 0) return;
  std::vector<Tile> tiles = {dst};
  for (const Tile& source : sources) tiles.push_back(source.broadcast(dst.shape));
  simplify_axes(tiles, compact_);
  if (const Dims order = visiting_order(tiles); order != plain_order(order.size())) {
    for (Tile& tile : tiles) tile = tile.permuted(order);
    simplify_axes(tiles, compact_);
  }

  using I = Instruction;
  constexpr std::array kAddresses = {&I::dst, &I::src, &I::src2, &I::mask};
  constexpr std::array kTypes = {&I::dst_type, &I::src_type, &I::src2_type};
  constexpr std::array kStrides = {&I::dst_strides, &I::src_strides, &I::src2_strides,
                                   &I::mask_strides};
  Instruction& instruction = primitive.instruction;
  instruction.shape = last_axes<kTileAxes>(tiles[0].shape, 1);
  loops(outer_axes(tiles[0].shape, kTileAxes), [&](const Dims& index) {
    for (size_t i = 0; i < tiles.size(); ++i) {
      instruction.*kAddresses.at(i) = part_at(tiles[i], index);
      if (i < kTypes.size()) instruction.*kTypes.at(i) = tiles[i].type;
      instruction.*kStrides.at(i) = last_axes<kTileAxes>(tiles[i].strides, 0);
    }
    emit(primitive);
  });
}

void InstructionSelector::reduce(Primitive primitive, const Tile& dst, const Tile& src) {
  Dims kept_axes;
  Dims reduced_axes;
  for (size_t axis = 0; axis < src.rank(); ++axis) {
    (dst.shape[axis] == 1 ? reduced_axes : kept_axes).push_back(static_cast<int64_t>(axis));
  }
  Instruction& instruction = primitive.instruction;
  std::array kept = {dst.permuted(kept_axes), src.permuted(kept_axes), dst.permuted(kept_axes)};
  kept[2] = Tile::dense(Space::scratchpad, instruction.acc.offset, instruction.accumulator().type(),
                        kept[0].shape);
  simplify_axes(kept, compact_);
  Tile window = src.permuted(reduced_axes);
  simplify_axes({&window, 1}, compact_);

  instruction.shape = last_axes<kTileAxes>(kept[0].shape, 1);
  instruction.dst_type = dst.type;
  instruction.src_type = src.type;
  instruction.dst_strides = last_axes<kTileAxes>(kept[0].strides, 0);
  instruction.src_strides = last_axes<kTileAxes>(kept[1].strides, 0);
  instruction.window = last_axes<kWindowAxes>(window.shape, 1);
  instruction.window_strides = last_axes<kWindowAxes>(window.strides, 0);

  const bool starts = instruction.start;
  const bool finishes = instruction.finish;
  const Dims parts = outer_axes(window.shape, kWindowAxes);
  loops(outer_axes(kept[0].shape, kTileAxes), [&](const Dims& index) {
    const auto emit_part = [&](const Dims& part) {
      instruction.start = starts && part == Dims::filled(part.size(), 0);
      Dims next = part;
      instruction.finish = finishes && !advance(next, parts);
      instruction.dst = part_at(kept[0], index);
      instruction.src = part_at(kept[1], index) + part.dot(window.strides);
      instruction.acc =
          instruction.start && instruction.finish ? Address() : part_at(kept[2], index);
      emit(primitive);
    };
    loops(parts, emit_part, /*ends_differ=*/starts || finishes);
  });
}

}  // namespace tilesim
