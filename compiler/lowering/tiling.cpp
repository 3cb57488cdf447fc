#include "compiler/lowering/tiling.h"

#include <numeric>

#include "isa/instructions/transfer.h"

namespace tilesim {
namespace {

/// About what the sequencer fetches for a tile: the arithmetic, two transfers and their ordering.
constexpr int64_t kWordsPerTile = 72;

template <class Visitor>
void for_each_staged(const Nest& nest, Visitor visit) {
  for (const Operand& input : nest.inputs) {
    if (input.whole.space == Space::memory) visit(input);
  }
  if (nest.output && nest.output->whole.space == Space::memory) visit(*nest.output);
}

/// Tile sizes for one loop, falling: nearly equal parts in whole granules, then parts of a granule.
std::vector<int64_t> sizes_for(int64_t extent, int64_t granule) {
  std::vector<int64_t> sizes = {extent};
  for (int64_t parts = 2; sizes.back() > granule; parts += std::max<int64_t>(parts / 3, 1)) {
    const int64_t size = round_up(ceil_div(extent, parts), granule);
    if (size < sizes.back()) sizes.push_back(size);
  }
  while (sizes.back() > 1) sizes.push_back(ceil_div(sizes.back(), 2));
  return sizes;
}

/// The sizes of a chain's loops, from the whole of it down to a single position.
std::vector<Dims> cuts_of(const Nest& nest, const Dims& chain) {
  Dims sizes;
  for (const int64_t loop : chain) sizes.push_back(nest.extents[loop]);
  std::vector<Dims> cuts = {sizes};
  for (size_t i = 0; i < chain.size(); ++i) {
    for (const int64_t size : sizes_for(sizes[i], nest.granules[chain[i]])) {
      if (std::exchange(sizes[i], size) != size) cuts.push_back(sizes);
    }
  }
  return cuts;
}

class Search {
 public:
  Search(const Nest& nest, int64_t room, const Settings& settings)
      : nest_(nest), room_(room), settings_(settings), chains_{nest.reduced} {
    chains_.insert(chains_.end(), nest.kept.begin(), nest.kept.end());
    for (const Dims& chain : chains_) cuts_.push_back(cuts_of(nest, chain));

    std::vector<size_t> kept(nest.kept.size());
    std::iota(kept.begin(), kept.end(), 0);
    for (bool more = true; more; more = std::ranges::next_permutation(kept).found) {
      Dims order;
      for (const size_t chain : kept) order = order.followed_by(nest.kept[chain]);
      orders_.push_back(order.followed_by(nest.reduced));
    }
    candidate_ = {Dims::filled(nest.extents.size(), 1), orders_[0]};
  }

  Tiling run() {
    const int64_t least = staging_bytes(nest_, candidate_, settings_.scratchpad.alignment);
    if (least > room_) {
      throw InputError("its smallest tile needs {} bytes of scratchpad, but scratchpad.size is {}",
                       least, settings_.scratchpad.size);
    }
    try_chain(0);
    return best_;
  }

 private:
  /// Returns the least estimate. It falls as tiles shrink to fit and to overlap, and then rises
  /// with their overheads, so the search gives up on a chain once it has stopped falling.
  Cycles try_chain(size_t chain) {
    if (chain == chains_.size()) return try_orders();
    constexpr int kPatience = 3;
    Cycles least = kNever;
    int misses = 0;
    for (const Dims& cut : cuts_[chain]) {
      for (size_t i = 0; i < cut.size(); ++i) candidate_.size[chains_[chain][i]] = cut[i];
      const Cycles cycles = try_chain(chain + 1);
      misses = cycles < least || least == kNever ? 0 : misses + 1;
      least = std::min(least, cycles);
      if (misses == kPatience) break;
    }
    return least;
  }

  Cycles try_orders() {
    const int64_t alignment = settings_.scratchpad.alignment;
    candidate_.double_buffered = false;
    if (staging_bytes(nest_, candidate_, alignment) > room_) return kNever;
    Cycles least = kNever;
    for (const Dims& order : orders_) {
      candidate_.order = order;
      candidate_.double_buffered = true;
      candidate_.double_buffered = staging_bytes(nest_, candidate_, alignment) <= room_;
      const Cycles cycles = estimate();
      least = std::min(least, cycles);
      if (cycles < best_cycles_) {
        best_cycles_ = cycles;
        best_ = candidate_;
      }
    }
    return least;
  }

  /// Memory's side of a transfer, or the scratchpad's if it has more rows than that has cycles.
  [[nodiscard]] Cycles transfer_cycles(const Operand& operand, const Staging& staging) const {
    std::array sides = {operand.whole, operand.whole};
    sides[0].shape = sides[1].shape = staging.shape;
    sides[1].strides = staging.strides;
    merge_axes(sides);
    const Cycles rows(sides[0].elements() / sides[0].shape.back());
    return std::max(transfer_occupancy(sides[0], settings_), rows + settings_.dma.startup);
  }

  [[nodiscard]] Cycles estimate() const {
    int64_t tiles = 1;
    for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
      tiles *= ceil_div(nest_.extents[loop], candidate_.size[loop]);
    }
    const Cycles per_tile = std::max(nest_.compute(candidate_.size),
                                     Cycles(kWordsPerTile / settings_.sequencer.words_per_cycle));
    Cycles traffic;
    Cycles ends;  // the first loads and the last store, which nothing hides
    int64_t round_trips = 0;
    for_each_staged(nest_, [&](const Operand& operand) {
      const Staging staging(nest_, operand, candidate_, settings_.scratchpad.alignment);
      const Cycles once = transfer_cycles(operand, staging);
      traffic += once * staging.transfers;
      ends += once;
      round_trips = std::max(round_trips, staging.transfers);
    });
    const Cycles in_turn = per_tile * tiles + traffic + settings_.memory.latency * round_trips;
    if (!candidate_.double_buffered) return in_turn;
    return std::max({per_tile * tiles + ends, traffic + per_tile, Cycles(in_turn.count / 2)}) +
           settings_.memory.latency;
  }

  const Nest& nest_;
  int64_t room_;
  const Settings& settings_;
  std::vector<Dims> chains_;
  std::vector<std::vector<Dims>> cuts_;
  std::vector<Dims> orders_;
  Tiling candidate_;
  Tiling best_;
  Cycles best_cycles_{INT64_MAX};
};

}  // namespace

int64_t span_of(const Index& index, const Dims& size) {
  int64_t span = 1;
  for (const auto& [loop, step] : index.terms) span += (size[loop] - 1) * step;
  return span;
}

Staging::Staging(const Nest& nest, const Operand& operand, const Tiling& tiling, int64_t alignment)
    : shape(operand.whole.shape) {
  std::array<bool, Dims::kCapacity> follows{};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Index& index = operand.indices[axis];
    if (!index.terms.empty()) shape[axis] = std::min(shape[axis], span_of(index, tiling.size));
    for (const Index::Term& term : index.terms) follows[term.loop] = true;
  }
  const DataType type = operand.whole.type;
  strides = operand.one_row ? dense_strides(shape, type) : padded_strides(shape, type, alignment);
  if (operand.one_row) strides[0] = round_up(strides[0], alignment);
  slot_bytes = round_up(shape[0] * strides[0], alignment);

  // It moves whenever a loop that it follows, or any loop outside such a one, takes a step.
  int64_t tiles = 1;
  for (const int64_t loop : tiling.order) {
    if (tiling.size[loop] == nest.extents[loop]) continue;
    tiles *= ceil_div(nest.extents[loop], tiling.size[loop]);
    if (follows[loop]) transfers = tiles;
  }
  slots = tiling.double_buffered && transfers > 1 ? 2 : 1;
}

Dims scratch_shape(const Scratch& scratch, const Dims& size) {
  Dims shape;
  for (const int64_t loop : scratch.loops) shape.push_back(size[loop]);
  return shape;
}

int64_t scratch_bytes(const Nest& nest, const Scratch& scratch, const Dims& size,
                      int64_t alignment) {
  const auto is_cut = [&](int64_t loop) { return size[loop] < nest.extents[loop]; };
  if (scratch.only_if_split && std::ranges::none_of(nest.reduced, is_cut)) return 0;
  return round_up(scratch_shape(scratch, size).product() * size_of(scratch.type), alignment);
}

int64_t staging_bytes(const Nest& nest, const Tiling& tiling, int64_t alignment) {
  int64_t bytes = 0;
  for_each_staged(nest, [&](const Operand& operand) {
    const Staging staging(nest, operand, tiling, alignment);
    bytes += staging.slot_bytes * staging.slots;
  });
  for (const Scratch& scratch : nest.scratch)
    bytes += scratch_bytes(nest, scratch, tiling.size, alignment);
  return bytes;
}

Tiling choose_tiling(const Nest& nest, int64_t room, const Settings& settings) {
  return Search(nest, room, settings).run();
}

}  // namespace tilesim
