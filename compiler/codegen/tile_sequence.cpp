#include "compiler/codegen/tile_sequence.h"

namespace tilesim {

OperandPart part_of(const KernelOperand& operand, const Tile& whole, const Box& box) {
  OperandPart part{whole, {}, Dims::filled(whole.rank(), 0)};
  for (size_t axis = 0; axis < whole.rank(); ++axis) {
    const AffineIndex& index = operand.map[axis];
    if (index.terms.empty()) continue;
    const int64_t first = index.at(box.start);
    const int64_t after = first + index.span(box.size);
    const bool shared = index.divisor > 1;
    const int64_t begin =
        std::clamp<int64_t>(shared ? first / index.divisor : first, 0, whole.shape[axis]);
    const int64_t end =
        std::clamp(shared ? ceil_div(after, index.divisor) : after, begin, whole.shape[axis]);
    part.home.address += begin * whole.strides[axis];
    part.home.shape[axis] = end - begin;
    part.padding[axis] = begin * index.divisor - first;
  }
  return part;
}

TileSequence::TileSequence(const LoopNest& nest, const KernelSchedule& schedule, const Box& box,
                           std::span<const Tile> wholes, Address workspace)
    : nest_(nest),
      schedule_(schedule),
      box_(box),
      workspace_(workspace),
      counts_(schedule.tiling.counts(box.size)) {
  tracks_.reserve(wholes.size());
  for (size_t i = 0; i < wholes.size(); ++i)
    add_track(nest.operand(i), wholes[i], schedule.operands[i]);
}

Box TileSequence::box_of(int64_t number) const {
  const Tiling& tiling = schedule_.tiling;
  Box tile = box_;
  for (size_t i = 0; const int64_t index : index_at(number, counts_)) {
    const int64_t loop = tiling.order[i++];
    tile.start[loop] += index * tiling.size[loop];
    tile.size[loop] = std::min(tiling.size[loop], box_.size[loop] - index * tiling.size[loop]);
  }
  return tile;
}

/// A part stays in its slot for as long as the tiles touch the very same one.
void TileSequence::add_track(const KernelOperand& operand, const Tile& whole,
                             const TileSlots& slots) {
  Track& made = tracks_.emplace_back(Track{operand, whole, slots});
  if (slots.count == 0 || whole.space == Space::scratchpad) return;
  Tile previous;
  for (int64_t number = 0; number < size(); ++number) {
    const Tile home = part_of(operand, whole, box_of(number)).home;
    made.moves.push_back(number == 0 ? 0 : made.moves.back() + (home == previous ? 0 : 1));
    previous = home;
  }
}

OperandPart TileSequence::part(const Track& track, int64_t number, const Box& tile) const {
  const auto& [operand, whole, slots, moves] = track;
  OperandPart found = part_of(operand, whole, tile);
  found.in_use = found.home;
  // A window that is all padding lies outside its stripe, and maybe outside the scratchpad.
  if (whole.space == Space::scratchpad && found.home.elements() == 0)
    found.in_use.address = workspace_;
  if (moves.empty()) return found;

  const Address slot = workspace_ + slots.offset + moves[number] % slots.count * slots.pitch;
  found.in_use = {Space::scratchpad, slot, whole.type, found.home.shape, slots.strides};
  return found;
}

OperandPart TileSequence::part(size_t operand, int64_t number) const {
  return part(tracks_[operand], number, box_of(number));
}

bool TileSequence::takes_slot(size_t operand, int64_t number) const {
  const std::vector<int64_t>& moves = tracks_[operand].moves;
  return !moves.empty() && (number == 0 || moves[number] != moves[number - 1]);
}

TileInstance TileSequence::operator[](int64_t number) const {
  const Box box = box_of(number);
  TileInstance tile{box.start, box.size};
  tile.first =
      std::ranges::all_of(nest_.reduction, [&](int64_t loop) { return box.start[loop] == 0; });
  tile.last = box.ends_reduction_of(nest_);
  for (size_t i = 0; const Track& track : tracks_) {
    (i++ < nest_.inputs.size() ? tile.inputs : tile.outputs)
        .push_back(part(track, number, box).in_use);
  }
  for (size_t i = 0; const LocalBuffer& local : nest_.locals) {
    const TileSlots& slot = schedule_.locals[i++];
    tile.locals.push_back(Tile::dense(Space::scratchpad,
                                      local.place      ? local.place->begin
                                      : slot.count > 0 ? workspace_ + slot.offset
                                                       : Address(0),
                                      local.type, in_order(tile.size, local.loops)));
  }
  return tile;
}

}  // namespace tilesim
