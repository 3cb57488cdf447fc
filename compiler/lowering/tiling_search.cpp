#include "compiler/lowering/tiling_search.h"

#include <numeric>

#include "isa/instructions/transfer.h"

namespace tilesim {
namespace {

/// About what the sequencer fetches for a tile: the arithmetic, two transfers and their ordering.
constexpr int64_t kWordsPerTile = 72;

/// The estimate is rough, so a gain within 1 in 200 is not worth the further tiles. The search
/// tries larger ones first.
bool clearly_less(Cycles a, Cycles b) { return a.count < b.count - b.count / 200; }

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

struct Chain {
  Dims loops;
  /// The loops' sizes, from the whole of the chain down to a single position.
  std::vector<Dims> cuts;

  Chain(const Nest& nest, const Dims& chained) : loops(chained) {
    Dims sizes;
    for (const int64_t loop : loops) sizes.push_back(nest.extents[loop]);
    cuts = {sizes};
    for (size_t i = 0; i < loops.size(); ++i) {
      for (const int64_t size : sizes_for(sizes[i], nest.granules[loops[i]])) {
        if (std::exchange(sizes[i], size) != size) cuts.push_back(sizes);
      }
    }
  }

  void apply(const Dims& cut, Dims& size) const {
    for (size_t i = 0; i < loops.size(); ++i) size[loops[i]] = cut[i];
  }
};

std::vector<Dims> loop_orders(const Nest& nest) {
  std::vector<Dims> orders;
  std::vector<size_t> chains(nest.kept.size());
  std::iota(chains.begin(), chains.end(), 0);
  for (bool more = true; more; more = std::ranges::next_permutation(chains).found) {
    Dims order;
    for (const size_t chain : chains) order = order.followed_by(nest.kept[chain]);
    orders.push_back(order.followed_by(nest.reduced));
  }
  return orders;
}

class Search {
 public:
  Search(const Nest& nest, const Headroom& headroom, const Settings& settings)
      : nest_(nest), headroom_(headroom), settings_(settings), orders_(loop_orders(nest)) {
    chains_.emplace_back(nest, nest.reduced);
    for (const Dims& chain : nest.kept) chains_.emplace_back(nest, chain);
    const auto stage = [&](const Operand& operand) {
      if (operand.whole.space != Space::memory) return;
      staged_.push_back({Staging(nest, operand, settings.scratchpad.alignment)});
    };
    std::ranges::for_each(nest.inputs, stage);
    std::ranges::for_each(nest.outputs, stage);
  }

  Tiling run() {
    candidate_.size = Dims::filled(nest_.extents.size(), 1);
    if (const int64_t least = single_buffered_bytes(); least > headroom_.bytes) {
      throw InputError("its smallest tile needs {} bytes of scratchpad, but scratchpad.size is {}",
                       least, settings_.scratchpad.size);
    }
    candidate_.size = nest_.extents;
    try_chain(0);
    return best_;
  }

 private:
  struct Staged {
    Staging staging;
    std::optional<Cycles> transfer;  // of the largest tile; worked out when first needed
  };

  /// Cutting a loop never makes the arithmetic cheaper. So with the later chains still whole, its
  /// time bounds all the tilings that cut them.
  void try_chain(size_t index) {
    const Chain& chain = chains_[index];
    for (const Dims& cut : chain.cuts) {
      chain.apply(cut, candidate_.size);
      const Cycles per_tile = std::max(nest_.compute(candidate_.size),
                                       Cycles(kWordsPerTile / settings_.sequencer.words_per_cycle));
      const Cycles compute = per_tile * tiles();
      if (compute > best_.cycles * 2) break;  // more than uneven parts can explain
      if (!clearly_less(compute, best_.cycles)) continue;
      if (index + 1 < chains_.size()) {
        try_chain(index + 1);
      } else if (candidate_.size.product() <= nest_.most_positions) {
        try_orders(per_tile, compute);
      }
    }
    chain.apply(chain.cuts[0], candidate_.size);
  }

  [[nodiscard]] int64_t tiles() const {
    int64_t count = 1;
    for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
      count *= ceil_div(nest_.extents[loop], candidate_.size[loop]);
    }
    return count;
  }

  int64_t single_buffered_bytes() {
    int64_t bytes = 0;
    for (auto& [staging, transfer] : staged_) {
      if (staging.resize(candidate_.size)) transfer.reset();
      bytes += staging.slot_bytes();
    }
    for (const Scratch& scratch : nest_.scratch) {
      bytes += scratch_bytes(nest_, scratch, candidate_.size, settings_.scratchpad.alignment);
    }
    return bytes;
  }

  void try_orders(Cycles per_tile, Cycles compute) {
    const int64_t single = single_buffered_bytes();
    if (single > headroom_.bytes) return;
    for (const Dims& order : orders_) {
      candidate_.order = order;
      int64_t doubled = single;
      for (const Staged& one : staged_) {
        if (one.staging.transfers(candidate_) > 1) doubled += one.staging.slot_bytes();
      }
      candidate_.double_buffered = doubled <= headroom_.bytes;
      candidate_.bytes = candidate_.double_buffered ? doubled : single;
      estimate(per_tile, compute);
      if (clearly_less(candidate_.cycles, best_.cycles)) best_ = candidate_;
    }
  }

  /// Memory's side of a transfer, or the scratchpad's if it has more rows than that has cycles.
  [[nodiscard]] Cycles transfer_cycles(const Staging& staging) const {
    std::array sides = {staging.operand().whole, staging.slot()};
    sides[0].shape = sides[1].shape;
    for (Tile& side : sides) side = side.permuted(staging.order());
    merge_axes(sides);
    const Cycles rows(sides[0].elements() / sides[0].shape.back());
    return std::max(transfer_occupancy(sides[0], settings_), rows + settings_.dma.startup);
  }

  void estimate(Cycles per_tile, Cycles compute) {
    Cycles traffic;
    Cycles ends;  // the first loads and the last store, which no tile of this nest hides
    Cycles constants;
    int64_t round_trips = 0;
    for (auto& [staging, transfer] : staged_) {
      if (!transfer) transfer = transfer_cycles(staging);
      const int64_t transfers = staging.transfers(candidate_);
      traffic += *transfer * transfers;
      ends += *transfer;
      if (MemoryPlan::is_constant(staging.operand().whole)) constants += *transfer;
      round_trips = std::max(round_trips, transfers);
    }
    const Cycles latency = settings_.memory.latency;
    const Cycles in_turn = compute + traffic + latency * round_trips;
    const Cycles overlapped =
        std::max({compute + ends, traffic + per_tile, Cycles(in_turn.count / 2)}) + latency;
    const Cycles prefetched = candidate_.bytes <= headroom_.clear_bytes
                                  ? std::min(constants, headroom_.idle_memory)
                                  : Cycles(0);
    candidate_.traffic = traffic - prefetched;
    candidate_.cycles = (candidate_.double_buffered ? overlapped : in_turn) - prefetched;
  }

  const Nest& nest_;
  Headroom headroom_;
  const Settings& settings_;
  std::vector<Dims> orders_;
  std::vector<Chain> chains_;
  std::vector<Staged> staged_;
  Tiling candidate_;
  Tiling best_;
};

}  // namespace

Tiling choose_tiling(const Nest& nest, const Headroom& headroom, const Settings& settings) {
  return Search(nest, headroom, settings).run();
}

}  // namespace tilesim
