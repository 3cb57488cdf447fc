#include "compiler/codegen/tile_sequence.h"

namespace tilesim {
namespace {

OperandPart part_of(const KernelOperand& operand, const Tile& whole, const Dims& start,
                    const Dims& size) {
  OperandPart part{whole, {}, Dims::filled(whole.rank(), 0)};
  for (size_t axis = 0; axis < whole.rank(); ++axis) {
    const AffineIndex& index = operand.map[axis];
    if (index.terms.empty()) continue;
    const int64_t first = index.at(start);
    const int64_t begin = std::clamp<int64_t>(first, 0, whole.shape[axis]);
    const int64_t end = std::clamp(first + index.span(size), begin, whole.shape[axis]);
    part.home.address += begin * whole.strides[axis];
    part.home.shape[axis] = end - begin;
    part.padding[axis] = begin - first;
  }
  return part;
}

}  // namespace

TileSequence::TileSequence(const LoopNest& nest, const KernelSchedule& schedule,
                           const Allocation& allocation, Address workspace)
    : nest_(nest),
      schedule_(schedule),
      workspace_(workspace),
      counts_(schedule.tiling.counts(nest)),
      reduced_together_(
          counts_.part(counts_.size() - nest.reduction.size(), counts_.size()).product()) {
  for (size_t i = 0; const KernelOperand& input : nest.inputs) {
    add_track(input, schedule.inputs[i++], allocation);
  }
  for (size_t i = 0; const KernelOperand& output : nest.outputs) {
    add_track(output, schedule.outputs[i++], allocation);
  }
}

Dims TileSequence::start_of(int64_t number) const {
  const Tiling& tiling = schedule_.tiling;
  Dims start = tiling.size;
  for (size_t i = counts_.size(); i-- > 0; number /= counts_[i]) {
    start[tiling.order[i]] *= number % counts_[i];
  }
  return start;
}

Dims TileSequence::size_at(const Dims& start) const {
  Dims size = schedule_.tiling.size;
  for (size_t loop = 0; loop < size.size(); ++loop) {
    size[loop] = std::min(size[loop], nest_.extents[loop] - start[loop]);
  }
  return size;
}

/// A part stays in its slot for as long as the tiles touch the very same one.
void TileSequence::add_track(const KernelOperand& operand, const TileSlots& slots,
                             const Allocation& allocation) {
  Track& made = tracks_.emplace_back(Track{operand, allocation.resolve(operand.view), slots});
  if (slots.count == 0) return;
  Tile previous;
  for (int64_t number = 0; number < size(); ++number) {
    const Dims start = start_of(number);
    const Tile home = part_of(operand, made.whole, start, size_at(start)).home;
    made.moves.push_back(number == 0 ? 0 : made.moves.back() + (home == previous ? 0 : 1));
    previous = home;
  }
}

OperandPart TileSequence::part(const Track& track, int64_t number, const Dims& start,
                               const Dims& size) const {
  const auto& [operand, whole, slots, moves] = track;
  OperandPart found = part_of(operand, whole, start, size);
  found.in_use = found.home;
  if (slots.count == 0) return found;

  const Address slot = workspace_ + slots.offset + moves[number] % slots.count * slots.pitch;
  found.in_use = {Space::scratchpad, slot, whole.type, found.home.shape, slots.strides};
  return found;
}

OperandPart TileSequence::part(size_t operand, int64_t number) const {
  const Dims start = start_of(number);
  return part(tracks_[operand], number, start, size_at(start));
}

bool TileSequence::takes_slot(size_t operand, int64_t number) const {
  const std::vector<int64_t>& moves = tracks_[operand].moves;
  return !moves.empty() && (number == 0 || moves[number] != moves[number - 1]);
}

TileInstance TileSequence::operator[](int64_t number) const {
  TileInstance tile;
  tile.start = start_of(number);
  tile.size = size_at(tile.start);
  tile.previous_start = number == 0 ? Dims::filled(counts_.size(), -1) : start_of(number - 1);
  tile.first = number % reduced_together_ == 0;
  tile.last = ends_reduction(number);
  for (size_t i = 0; const Track& track : tracks_) {
    (i++ < nest_.inputs.size() ? tile.inputs : tile.outputs)
        .push_back(part(track, number, tile.start, tile.size).in_use);
  }
  for (size_t i = 0; const LocalBuffer& local : nest_.locals) {
    const TileSlots& slot = schedule_.locals[i++];
    tile.locals.push_back(Tile::dense(Space::scratchpad,
                                      slot.count > 0 ? workspace_ + slot.offset : Address(0),
                                      local.type, in_order(tile.size, local.loops)));
  }
  return tile;
}

}  // namespace tilesim
