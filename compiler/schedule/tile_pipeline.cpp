#include "compiler/schedule/tile_pipeline.h"

#include "compiler/schedule/descent.h"

namespace tilesim {
namespace {

/// More tiles under way would hide a longer latency, but would make the bodies of loops too long.
constexpr int64_t kDeepest = 16;
/// About as many tiles' loads as a queue holds.
constexpr int64_t kMostPrefetched = 4;

}  // namespace

/// What a tiling's transfers add up to.
struct TilePipeline::Traffic {
  int64_t transfers = 0;
  int64_t bytes = 0;
  Cycles total;
  Cycles busiest_path;
  Cycles loads;  // on their busiest path
  // No tile of this nest hides these three.
  Cycles first_constants;
  Cycles first_inputs;
  Cycles last_store;
  Cycles read_latency;
  Cycles write_latency;
  Cycles waiting;  // for all the latencies, if no tile's overlaps another's
  /// The loads that only some tiles begin with, and how many tiles do.
  Cycles occasional;
  int64_t occasions = 0;
  Cycles every_tile;
};

TilePipeline::TilePipeline(const Kernel& kernel, const CostModel& costs, const Settings& settings,
                           TrafficPrice price)
    : nest_(kernel.nest),
      costs_(costs),
      settings_(settings),
      price_(price),
      skew_(costs.skewed(), settings),
      issue_(settings) {
  for (size_t i = 0; i < nest_.operands(); ++i) {
    const KernelOperand& operand = nest_.operand(i);
    // The loads from a table count as the body's time.
    if (operand.view.on_chip() ||
        (operand.direct && std::holds_alternative<IndexedBody>(kernel.body))) {
      continue;
    }
    const Access access = nest_.is_output(i)                          ? Access::write
                          : operand.view.storage == Storage::constant ? Access::constant
                                                                      : Access::read;
    streams_.push_back(
        {OperandBuffer(nest_, operand, operand.direct ? 1 : settings.scratchpad.alignment), access,
         route_for(access, settings)});
  }
  each_once_ = least(false).traffic;
}

bool TilePipeline::streams_along(const Dims& loops) const {
  return std::ranges::any_of(streams_, [&](const Stream& one) {
    return std::ranges::any_of(loops, [&](size_t loop) { return one.buffer.follows(loop); });
  });
}

CostEstimate TilePipeline::least(bool prefetched) const {
  CostEstimate least;
  std::array<Cycles, kPathCount> paths;
  for (const Stream& one : streams_) {
    const Cycles once = one.route.time_for(one.buffer.operand().bytes_touched(nest_.extents));
    least.traffic += once;
    if (!prefetched || one.access != Access::constant) paths.at(one.route.path) += once;
  }
  least.cycles = std::ranges::max(paths);
  least.toll = price_.toll(least.traffic);
  return least;
}

int64_t TilePipeline::resize(const Dims& size) {
  tiling_.size = size;
  single_ = 0;
  for (Stream& one : streams_) {
    if (one.buffer.resize(size)) one.transfer.reset();
    if (one.buffer.operand().is_buffered()) single_ += skew_.room(one.buffer.slot_bytes(), 1);
  }
  for (const LocalBuffer& local : nest_.locals) {
    single_ += skew_.room(local_bytes(nest_, local, size, settings_.scratchpad.alignment), 1);
  }
  return single_;
}

int64_t TilePipeline::room(int64_t depth) const {
  int64_t bytes = single_;
  for (const Stream& one : streams_) {
    if (!one.buffer.operand().is_buffered()) continue;
    bytes += skew_.pitch(one.buffer.slot_bytes()) * (std::min(depth, one.transfers) - 1);
  }
  return bytes;
}

TilePipeline::Traffic TilePipeline::count_traffic(int64_t tiles) {
  Traffic traffic;
  std::array<Cycles, kPathCount> paths;
  for (Stream& one : streams_) {
    const OperandBuffer& buffer = one.buffer;
    if (!one.transfer) {
      Tile home = buffer.operand().view.relative();
      home.shape = buffer.slot().shape;
      one.transfer =
          transfer_cycles({home.permuted(buffer.order()), buffer.slot().permuted(buffer.order())},
                          one.route, settings_);
    }
    one.transfers = buffer.transfers(tiling_);
    const double fullness = buffer.fullness(tiling_.size);
    const Cycles average = scaled(*one.transfer, fullness);
    const Cycles all = scaled(*one.transfer * one.transfers, fullness);
    paths.at(one.route.path) += all;
    traffic.total += all;
    traffic.transfers += one.transfers;
    traffic.bytes += scaled(Cycles(buffer.slot().bytes() * one.transfers), fullness).count;
    traffic.waiting =
        std::max(traffic.waiting, (one.route.latency + costs_.latency()) * one.transfers);
    if (one.transfers == tiles) traffic.every_tile += average;
    if (one.access == Access::write) {
      traffic.last_store += average;
      traffic.write_latency = one.route.latency;
      continue;
    }
    traffic.loads = std::ranges::max(paths);  // they come before the stores
    (one.access == Access::constant ? traffic.first_constants : traffic.first_inputs) +=
        *one.transfer;
    traffic.read_latency = std::max(traffic.read_latency, one.route.latency);
    if (one.transfers > 1 && one.transfers < tiles) {
      traffic.occasional += average;
      traffic.occasions = std::max(traffic.occasions, one.transfers - 1);
    }
  }
  traffic.busiest_path = std::ranges::max(paths);
  return traffic;
}

Cycles TilePipeline::early_constants() const {
  const bool has_inputs = std::ranges::count(streams_, Access::read, &Stream::access) > 0;
  const int64_t tiles = has_inputs ? 1 : std::min(tiling_.depth, kMostPrefetched);
  Cycles cycles;
  for (const Stream& one : streams_) {
    if (one.access != Access::constant) continue;
    cycles += one.transfer.value() * std::min(tiles, one.transfers);
  }
  return cycles;
}

TilingChoice TilePipeline::estimate(const Dims& order, Cycles arithmetic, int64_t budget) {
  tiling_.order = order;
  const int64_t tiles = tiling_.counts(nest_.extents).product();
  const Traffic traffic = count_traffic(tiles);
  const Cycles reloads =
      outnumber_registers(costs_.blocks()) ? issue_.reload * costs_.blocks() : Cycles();
  const Cycles issue = (issue_.arithmetic + reloads) * tiles + issue_.transfer * traffic.transfers;
  const Cycles compute = std::max(arithmetic, issue) + costs_.fill(tiling_.size);
  const Cycles per_tile(compute.count / tiles);
  const Cycles in_turn = compute + traffic.total + traffic.waiting;
  const Cycles pace = std::max(compute, traffic.busiest_path);
  // Two tiles at least, and as many as it takes to hide the latency.
  int64_t& depth = tiling_.depth = 1;
  while (depth < kDeepest && (depth == 1 || clearly_less(pace * depth, in_turn)) &&
         room(2 * depth) <= budget) {
    depth *= 2;
  }

  const bool reloads_operands = traffic.total > scaled(each_once_, 1.25);
  cramped_ = (depth == 1 && tiles > 1) ||
             (reloads_operands && price_.toll(traffic.total) > scaled(compute, 0.01));

  // Loads run only `depth` tiles ahead, which may not hide a large one.
  const Cycles stall = traffic.occasional + traffic.read_latency +
                       (std::min(traffic.every_tile, per_tile) - per_tile) * (depth - 1);
  const Cycles stalls = depth == 1 ? Cycles() : std::max(stall, Cycles()) * traffic.occasions;
  const Cycles end = traffic.last_store + traffic.write_latency;
  // The arithmetic sets the pace, or the loads do, or all transfers together, or the slots.
  const auto cycles_after = [&](Cycles prefetched) {
    const Cycles waited = traffic.first_inputs + std::max(traffic.first_constants - prefetched, {});
    const Cycles start = waited == Cycles() ? waited : waited + traffic.read_latency;
    const Cycles lead = traffic.read_latency - prefetched;
    return std::max({start + compute + stalls + end, traffic.loads + lead + per_tile + end,
                     traffic.busiest_path + lead, Cycles(in_turn.count / depth) + lead});
  };
  const Cycles cycles = cycles_after(Cycles());
  // Memory has time to spare under the last tiles, once the sequencer is past them.
  const Cycles spare = std::max(per_tile - traffic.every_tile, Cycles());
  const Cycles tail =
      spare * (std::min(tiles, std::max<int64_t>(depth, 2)) - 1) + per_tile + traffic.write_latency;
  const Cycles queued =
      scaled(per_tile, ratio(settings_.sequencer.queue_depth, costs_.instructions(tiling_.size)));
  return {tiling_,
          room(depth),
          {.cycles = cycles,
           .prefetchable = cycles - cycles_after(early_constants()),
           .idle = std::min(tail, queued),
           .traffic = traffic.total,
           .bytes = traffic.bytes,
           .toll = price_.toll(traffic.total, issue)}};
}

}  // namespace tilesim
