#include "compiler/schedule/fusion/work.h"

#include <cmath>

#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

/// The sizes of a member's boxes along one loop, and how many have each: the first, the whole ones
/// and the last.
using Pieces = std::array<std::pair<int64_t, int64_t>, 3>;

Pieces pieces_of(const std::optional<LoopProgress>& progress, const GroupLoop& loop,
                 const Dims& extents) {
  if (!progress) return {{{0, 1}}};
  const int64_t extent = extents[progress->loop];
  const int64_t rate = loop.per_step(progress->reach);
  const int64_t head = std::min(progress->lead - floor_div(progress->lead, rate) * rate, extent);
  const int64_t tail = (extent - head) % rate;
  return {{{head, head > 0 ? 1 : 0}, {rate, (extent - head) / rate}, {tail, tail > 0 ? 1 : 0}}};
}

}  // namespace

FusionWork::FusionWork(const ScheduleContext& context, size_t first, const Fusion& fusion,
                       const FusionLayout& layout)
    : context_(context),
      first_(first),
      fusion_(fusion),
      layout_(layout),
      members_(fusion.members.size()),
      stripes_(fusion.stripes.size()) {
  int64_t blocks = 0;
  for (size_t i = 0; i < members_.size(); ++i) blocks += context.costs[first + i].blocks();
  reloads_blocks_ = outnumber_registers(blocks);
}

FusionWork::OfMember FusionWork::work_of(size_t member) const {
  const Dims& extents = context_.nest(first_ + member).extents;
  const CostModel& costs = context_.costs[first_ + member];
  const auto& [outer, inner] = fusion_.members[member].progress;
  const Dims largest = fusion_.largest_box(fusion_.members[member], extents);
  OperandPlaces places{.box = &largest};
  for (size_t i = 0; i < std::min<size_t>(fusion_.members[member].operands.size(), 64); ++i) {
    if (fusion_.stripe_of({member, i}).resident) places.resident |= uint64_t{1} << i;
  }
  const auto tile_cycles = [&](const Dims& size) {
    return std::max(costs.compute(size, places), context_.issue.arithmetic);
  };
  Dims box = extents;
  const Pieces along_inner = pieces_of(inner, fusion_.loops[kInner], box);
  OfMember work;
  for (const auto& [outer_size, outer_times] : pieces_of(outer, fusion_.loops[kOuter], box)) {
    for (const auto& [inner_size, inner_times] : along_inner) {
      const int64_t times = outer_times * inner_times;
      if (times == 0) continue;
      if (outer) box[outer->loop] = outer_size;
      if (inner) box[inner->loop] = inner_size;
      work.cycles += sum_over_tiles(box, layout_.tile(member), tile_cycles) * times;
      work.runs += times;
    }
  }
  work.cycles += costs.fill(layout_.tile(member)) * work.runs;
  work.tiles = ceil_div(largest.product(), layout_.tile(member).product());
  return work;
}

void FusionWork::add_transfers(size_t stripe, const Tile& part, double times) {
  OfStripe& work = stripes_[stripe];
  work.traffic += scaled(
      transfer_cycles({part, part}, route(fusion_.stripes[stripe]), context_.settings), times);
  work.transfers += static_cast<int64_t>(std::ceil(times));
  work.bytes += scaled(Cycles(part.bytes()), times).count;
}

/// For just the elements of one operand.
void FusionWork::add_elements(OperandId id) {
  const GroupMember& member = fusion_.members[id.member];
  const size_t stripe = fusion_.stripe_index(id);
  if (fusion_.stripes[stripe].resident) return;
  const LoopNest& nest = context_.nest(first_ + id.member);
  const Dims box = fusion_.largest_box(member, nest.extents);
  Dims size = nest.extents;
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    if (!fusion_.stripes[stripe].cuts[index]) continue;
    const size_t loop = member.progress[index].value().loop;
    size[loop] = box[loop];
  }
  Tile part = nest.operand(id.operand).view.relative();
  part.shape = largest_part(nest.operand(id.operand), size);
  part = part.permuted(storage_order(part));
  add_transfers(stripe, part, ratio(nest.extents.product(), size.product()));
}

/// The loads of a stripe, and the moves of its halo.
void FusionWork::add_frame(size_t index) {
  const Stripe& stripe = fusion_.stripes[index];
  const Frame& frame = layout_.frame(index);
  Tile fresh = frame.buffer;
  fresh.shape = frame.size;
  double times = 1;
  for (const GroupLoopIndex loop : {kOuter, kInner}) {
    const std::optional<size_t> axis = frame.axis[loop];
    if (!axis) continue;
    const int64_t rate =
        fusion_.loops[loop].per_step(stripe.cuts[loop].value().reach) / fresh.strides[*axis];
    times *= std::max(ratio(frame.buffer.shape[*axis], rate), 1.0);
    if (loop == kInner) fresh.shape[*axis] = std::min(rate, fresh.shape[*axis]);
  }
  if (stripe.is_loaded()) add_transfers(index, fresh, times);
  if (!stripe.rolls()) return;
  const size_t axis = frame.axis[kInner].value();
  const int64_t halo =
      std::min(ceil_div(stripe.cuts[kInner].value().halo(), fresh.strides[axis]), frame.size[axis]);
  const Dims rows = {frame.size.part(0, axis).product(),
                     halo * frame.size.part(axis + 1, frame.size.size()).product()};
  const Settings& settings = context_.settings;
  stripes_[index].moves =
      scaled(settings.vector.startup * ceil_div(halo, fresh.shape[axis]) +
                 vector_cycles({.opcode = Opcode::vconvert}, rows, DataType::uint8, settings),
             times);
}

void FusionWork::resize() {
  for (size_t i = 0; i < members_.size(); ++i) members_[i] = work_of(i);
  for (size_t i = 0; i < stripes_.size(); ++i) {
    const Stripe& stripe = fusion_.stripes[i];
    if (!stripe.changes() && stripe.is_loaded() && stripes_[i].bytes > 0) continue;
    stripes_[i] = {};
    if (stripe.gathered_for) {
      add_elements(*stripe.gathered_for);
    } else if (stripe.is_loaded() || stripe.rolls()) {
      add_frame(i);
    }
  }
  for (const OperandId store : fusion_.stores) add_elements(store);
  add_up();
}

void FusionWork::add_up() {
  CostEstimate& all = least_ = {};
  Cycles issue;
  std::array<Cycles, kUnitCount> units;
  std::array<Cycles, kPathCount> paths;
  for (size_t i = 0; const OfMember& work : members_) {
    paths.at(context_.route(Access::constant).path) += reloads(i) * work.runs;
    units.at(index_of(fusion_.members[i++].unit)) += work.cycles;
    issue += context_.issue.arithmetic * work.runs;
  }
  Cycles ends;
  bool early = true;  // whether only constants have been loaded so far
  for (size_t i = 0; const Stripe& stripe : fusion_.stripes) {
    const OfStripe& work = stripes_[i++];
    if (stripe.is_loaded() ? stripe.first == 0
                           : stripe.is_stored() && stripe.last + 1 == members_.size()) {
      const Cycles one(work.traffic.count / fusion_.times(followed(stripe.cuts)));
      ends += one;
      early &= context_.module.buffers[stripe.buffer].storage == Storage::constant;
      if (early) all.prefetchable += one;
    }
    const int64_t repeats = stripe.cuts[kInner] && !stripe.cuts[kOuter] ? fusion_.sweeps() : 1;
    units.at(index_of(Unit::vector)) += work.moves * repeats;
    if (stripe.changes()) paths.at(route(stripe).path) += work.traffic * repeats;
    all.traffic += work.traffic * repeats;
    issue += context_.issue.transfer * (work.transfers * repeats);
    all.bytes += work.bytes * repeats;
  }
  all.cycles = std::max(std::ranges::max(units) + ends, std::ranges::max(paths));
  all.toll = context_.price.toll(all.traffic, issue);
  busiest_ = std::max(std::ranges::max(units), std::ranges::max(paths));
}

}  // namespace tilesim
