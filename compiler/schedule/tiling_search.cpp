#include "compiler/schedule/tiling_search.h"

#include <numeric>

#include "compiler/schedule/operand_buffer.h"
#include "isa/encoding/codec.h"
#include "isa/timing/transfer_cost.h"

namespace tilesim {
namespace {

/// Memory and the sequencer also serve the operators before and after, so a cycle of theirs is
/// worth this fraction of one even where it is hidden.
constexpr int64_t kSharedTimeDivisor = 16;
/// More tiles under way would hide a longer latency, but would make the bodies of loops too long.
constexpr int64_t kDeepest = 16;

/// The estimate is rough, so a gain within 1 in 200 is not worth the further tiles. The search
/// tries larger ones first.
bool clearly_less(Cycles a, Cycles b) { return a.count < b.count - b.count / 200; }

/// What the sequencer needs for an instruction and `others` that order it or move its addresses.
Cycles issue_cycles(Opcode opcode, int64_t others, const Settings& settings) {
  return Cycles(ceil_div(encoding_of(opcode).words, settings.sequencer.words_per_cycle) + others);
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

struct BandCuts {
  Dims loops;
  /// The loops' sizes, from the whole of the band down to a single position.
  std::vector<Dims> cuts;

  BandCuts(const LoopNest& nest, const Dims& granules, const Dims& band) : loops(band) {
    Dims sizes;
    for (const int64_t loop : loops) sizes.push_back(nest.extents[loop]);
    cuts = {sizes};
    for (size_t i = 0; i < loops.size(); ++i) {
      for (const int64_t size : sizes_for(sizes[i], granules[loops[i]])) {
        if (std::exchange(sizes[i], size) != size) cuts.push_back(sizes);
      }
    }
  }

  void apply(const Dims& cut, Dims& size) const {
    for (size_t i = 0; i < loops.size(); ++i) size[loops[i]] = cut[i];
  }
};

std::vector<Dims> loop_orders(const LoopNest& nest) {
  std::vector<Dims> orders;
  std::vector<size_t> bands(nest.parallel.size());
  std::iota(bands.begin(), bands.end(), 0);
  for (bool more = true; more; more = std::ranges::next_permutation(bands).found) {
    Dims order;
    for (const size_t band : bands) order = order.followed_by(nest.parallel[band]);
    orders.push_back(order.followed_by(nest.reduction));
  }
  return orders;
}

class TilingSearch {
 public:
  TilingSearch(const LoopNest& nest, const CostModel& costs, const ScratchpadBudget& budget,
               const Settings& settings)
      : nest_(nest),
        costs_(costs),
        budget_(budget),
        settings_(settings),
        skew_(costs.skewed(), settings),
        orders_(loop_orders(nest)) {
    bands_.emplace_back(nest, costs.granules(), nest.reduction);
    for (const Dims& band : nest.parallel) bands_.emplace_back(nest, costs.granules(), band);
    const auto add_buffer = [&](const KernelOperand& operand, Access access) {
      if (!operand.is_buffered()) return;
      buffered_.push_back({OperandBuffer(nest, operand, settings.scratchpad.alignment), access,
                           route_for(access, settings)});
    };
    for (const KernelOperand& input : nest.inputs) {
      add_buffer(input, input.view.storage == Storage::constant ? Access::constant : Access::read);
    }
    for (const KernelOperand& output : nest.outputs) add_buffer(output, Access::write);
  }

  std::pair<Tiling, TilingEstimate> run() {
    candidate_.size = Dims::filled(nest_.extents.size(), 1);
    if (const int64_t least = resize(); least > budget_.bytes) {
      throw InputError("its smallest tile needs {} bytes of scratchpad, but scratchpad.size is {}",
                       least, settings_.scratchpad.size);
    }
    candidate_.size = nest_.extents;
    try_band(0);
    return best_;
  }

 private:
  struct Buffered {
    OperandBuffer buffer;
    Access access;
    Route route;
    std::optional<Cycles> transfer;  // of the largest tile; worked out when first needed
    int64_t transfers = 1;
  };

  /// What the candidate's transfers add up to.
  struct Traffic {
    int64_t transfers = 0;
    Cycles total;
    Cycles busiest_path;
    Cycles loads;  // on their busiest path
    // No tile of this nest hides these two.
    Cycles first_loads;
    Cycles last_store;
    Cycles constants;
    Cycles read_latency;
    Cycles write_latency;
    Cycles waiting;  // for all the latencies, if no tile's overlaps another's
  };

  /// Cutting a loop never makes the arithmetic cheaper. So with the later bands still whole, its
  /// time bounds all the tilings that cut them.
  void try_band(size_t index) {
    const BandCuts& band = bands_[index];
    for (const Dims& cut : band.cuts) {
      if (index == 0 && !costs_.splits_freely() && best_score_ != kNever) break;
      band.apply(cut, candidate_.size);
      const Cycles per_tile = std::max(costs_.compute(candidate_.size), issue_arithmetic_);
      const Cycles compute = per_tile * tiles();
      if (compute > best_score_ * 2) break;  // more than uneven parts can explain
      if (!clearly_less(compute, best_score_)) continue;
      if (index + 1 < bands_.size()) {
        try_band(index + 1);
      } else if (candidate_.size.product() <= costs_.most_positions()) {
        try_orders(per_tile, compute);
      }
    }
    band.apply(band.cuts[0], candidate_.size);
  }

  [[nodiscard]] int64_t tiles() const {
    int64_t count = 1;
    for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
      count *= ceil_div(nest_.extents[loop], candidate_.size[loop]);
    }
    return count;
  }

  /// Returns the room for one tile of the candidate's sizes.
  int64_t resize() {
    int64_t bytes = 0;
    for (Buffered& one : buffered_) {
      if (one.buffer.resize(candidate_.size)) one.transfer.reset();
      bytes += skew_.room(one.buffer.slot_bytes(), 1);
    }
    for (const LocalBuffer& local : nest_.locals) {
      bytes +=
          skew_.room(local_bytes(nest_, local, candidate_.size, settings_.scratchpad.alignment), 1);
    }
    return bytes;
  }

  [[nodiscard]] int64_t room_for_further_slots(int64_t depth) const {
    int64_t bytes = 0;
    for (const Buffered& one : buffered_) {
      bytes += skew_.pitch(one.buffer.slot_bytes()) * (std::min(depth, one.transfers) - 1);
    }
    return bytes;
  }

  void try_orders(Cycles per_tile, Cycles arithmetic) {
    const int64_t single = resize();
    if (single > budget_.bytes) return;
    for (const Dims& order : orders_) {
      candidate_.order = order;
      const Traffic traffic = count_traffic();
      const Cycles issue = issue_arithmetic_ * tiles() + issue_transfer_ * traffic.transfers;
      const Cycles compute = std::max(arithmetic, issue);
      const Cycles in_turn = compute + traffic.total + traffic.waiting;
      const Cycles pace = std::max(compute, traffic.busiest_path);
      // Two tiles at least, and as many as it takes to hide the latency.
      int64_t& depth = candidate_.depth = 1;
      while (depth < kDeepest && (depth == 1 || clearly_less(pace * depth, in_turn)) &&
             single + room_for_further_slots(2 * depth) <= budget_.bytes) {
        depth *= 2;
      }
      const int64_t bytes = single + room_for_further_slots(depth);

      // The arithmetic sets the pace, or the loads do, or all transfers together, or the slots.
      const Cycles ends = traffic.last_store + traffic.read_latency + traffic.write_latency;
      const Cycles overlapped =
          std::max({traffic.first_loads + compute + ends, traffic.loads + per_tile + ends,
                    traffic.busiest_path + traffic.read_latency,
                    Cycles(in_turn.count / depth) + traffic.read_latency});
      const Cycles prefetched = bytes <= budget_.clear_bytes
                                    ? std::min(traffic.constants, budget_.idle_memory)
                                    : Cycles(0);
      const TilingEstimate estimate{overlapped - prefetched, traffic.busiest_path - prefetched};
      const Cycles score =
          estimate.cycles + Cycles((traffic.total + issue).count / kSharedTimeDivisor);
      if (!clearly_less(score, best_score_)) continue;
      best_ = {candidate_, estimate};
      best_score_ = score;
    }
  }

  /// Memory's side of a transfer, or the scratchpad's if it has more rows than that has cycles.
  [[nodiscard]] Cycles transfer_cycles(const Buffered& one) const {
    std::array sides = {one.buffer.operand().view.relative(), one.buffer.slot()};
    sides[0].shape = sides[1].shape;
    for (Tile& side : sides) side = side.permuted(one.buffer.order());
    merge_axes(sides);
    const Cycles rows(sides[0].elements() / sides[0].shape.back());
    return std::max(transfer_occupancy(sides[0], one.route, settings_),
                    rows + settings_.dma.startup);
  }

  Traffic count_traffic() {
    Traffic traffic;
    std::array<Cycles, kPathCount> paths;
    for (Buffered& one : buffered_) {
      if (!one.transfer) one.transfer = transfer_cycles(one);
      const Cycles transfer = *one.transfer;
      one.transfers = one.buffer.transfers(candidate_);
      paths.at(one.route.path) += transfer * one.transfers;
      traffic.transfers += one.transfers;
      traffic.total += transfer * one.transfers;
      if (one.access == Access::write) {
        traffic.last_store += transfer;
        traffic.write_latency = one.route.latency;
      } else {  // which come before the stores
        traffic.loads = std::ranges::max(paths);
        traffic.first_loads += transfer;
        traffic.read_latency = std::max(traffic.read_latency, one.route.latency);
      }
      if (one.access == Access::constant) traffic.constants += transfer;
      traffic.waiting =
          std::max(traffic.waiting, (one.route.latency + costs_.latency()) * one.transfers);
    }

    traffic.busiest_path = std::ranges::max(paths);
    return traffic;
  }

  const LoopNest& nest_;
  const CostModel& costs_;
  ScratchpadBudget budget_;
  const Settings& settings_;
  BankSkew skew_;
  // A transfer has a signal and a wait on either side, and an address to move.
  Cycles issue_transfer_ = issue_cycles(Opcode::load, 5, settings_);
  Cycles issue_arithmetic_ = issue_cycles(Opcode::mconv, 1, settings_);
  std::vector<Dims> orders_;
  std::vector<BandCuts> bands_;
  std::vector<Buffered> buffered_;
  Tiling candidate_;
  std::pair<Tiling, TilingEstimate> best_;
  Cycles best_score_ = kNever;
};

}  // namespace

std::pair<Tiling, TilingEstimate> choose_tiling(const LoopNest& nest, const CostModel& costs,
                                                const ScratchpadBudget& budget,
                                                const Settings& settings) {
  return TilingSearch(nest, costs, budget, settings).run();
}

}  // namespace tilesim
