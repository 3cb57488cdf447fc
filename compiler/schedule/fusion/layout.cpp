#include "compiler/schedule/fusion/layout.h"

#include <numeric>

namespace tilesim {
namespace {

/// Enough for instructions that dwarf their start-up, and never much of the scratchpad.
int64_t room_to_spend_on_locals(const Settings& settings) {
  const int64_t steps = 48 * std::max<int64_t>(settings.vector.startup.count, 4);
  return std::min(steps * settings.vector.lanes, settings.scratchpad.size / 8);
}

/// It holds nothing from one step to the next, and only one unit touches it.
bool is_passing(const Stripe& stripe, const Fusion& fusion) {
  const auto between =
      std::span(fusion.members).subspan(stripe.first, stripe.last - stripe.first + 1);
  return stripe.transient && stripe.cuts[kInner] && !stripe.rolls() &&
         std::ranges::all_of(between,
                             [&](const GroupMember& one) { return one.unit == between[0].unit; });
}

}  // namespace

FusionLayout::FusionLayout(const ScheduleContext& context, size_t first, Fusion& fusion)
    : context_(context),
      first_(first),
      fusion_(fusion),
      skew_(std::ranges::count(fusion.members, Unit::vector, &GroupMember::unit) > 0,
            context.settings),
      members_(fusion.members.size()),
      frames_(fusion.stripes.size()),
      stripe_bytes_(fusion.stripes.size()),
      order_(fusion.members.size()) {
  const auto per_step = [&](const Stripe& stripe) {
    return !stripe.cuts[kInner]
               ? 0
               : stripe.buffer_bytes / (stripe.cuts[kOuter] ? fusion.loops[kOuter].units : 1);
  };
  const int64_t largest = per_step(std::ranges::max(fusion.stripes, {}, per_step));
  for (Stripe& stripe : fusion.stripes) {
    stripe.is_small = stripe.cuts[kInner] && !stripe.rolls() && per_step(stripe) * 16 <= largest;
  }
}

bool FusionLayout::accumulates(size_t member) const {
  const std::optional<LoopProgress>& progress = fusion_.members[member].progress[kInner];
  return progress && std::ranges::count(nest(member).reduction, progress->loop) > 0;
}

int64_t FusionLayout::room_for_locals(size_t member, const Dims& size) const {
  int64_t bytes = 0;
  for (const LocalBuffer& local : nest(member).locals) {
    bytes += skew_.room(
        local_bytes(nest(member), local, size, context_.settings.scratchpad.alignment), 1);
  }
  return bytes;
}

FusionLayout::MemberRoom FusionLayout::tile_within(size_t member, const Dims& box) const {
  MemberRoom room{box, room_for_locals(member, box)};
  const int64_t limit = room_to_spend_on_locals(context_.settings);
  if (room.local_bytes <= limit || accumulates(member)) return room;
  const Kernel& kernel = context_.split[first_ + member];
  Dims loops;
  for (const Dims& band : kernel.nest.parallel) loops = loops.followed_by(band);
  if (std::holds_alternative<ExpressionBody>(kernel.body))
    loops = loops.followed_by(kernel.nest.reduction);
  for (const size_t loop : loops) {
    const int64_t granule = context_.costs[first_ + member].granules()[loop];
    const bool reduced = std::ranges::count(kernel.nest.reduction, loop) > 0;
    Dims size = room.tile;
    const int64_t least = size[loop] = std::min(granule, box[loop]);
    const int64_t smallest = room_for_locals(member, size);
    if (smallest >= room.local_bytes && !reduced) continue;
    const int64_t parts = ceil_div(box[loop], std::max<int64_t>(limit / smallest, 1) * least);
    size[loop] = std::min(round_up(ceil_div(box[loop], parts), least), box[loop]);
    room = {size, room_for_locals(member, size)};
    // A sum keeps its order only if the loops outside a cut one take single steps.
    if (room.local_bytes <= limit || (reduced && size[loop] > 1)) break;
  }
  return room;
}

void FusionLayout::count_steps(GroupLoopIndex index) {
  GroupLoop& loop = fusion_.loops[index];
  int64_t end = 1;
  loop.first = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    const std::optional<LoopProgress>& progress = fusion_.members[i].progress[index];
    if (!progress) continue;
    const int64_t rate = loop.per_step(progress->reach);
    loop.first = std::min(loop.first, floor_div(-progress->lead, rate));
    end = std::max(end, ceil_div(nest(i).extents[progress->loop] - progress->lead, rate));
  }
  loop.count = end - loop.first;
}

bool FusionLayout::resize(ByLoop<int64_t> step) {
  for (const GroupLoopIndex index : {kOuter, kInner}) {
    fusion_.loops[index].step = step[index];
    count_steps(index);
  }
  bool possible = true;
  shared_locals_ = 0;
  for (size_t i = 0; i < members_.size(); ++i) {
    members_[i] = tile_within(i, fusion_.largest_box(fusion_.members[i], nest(i).extents));
    if (accumulates(i)) {
      lasting_locals_ = members_[i].local_bytes;
    } else {
      shared_locals_ = std::max(shared_locals_, members_[i].local_bytes);
    }
    possible &= context_.costs[first_ + i].takes(members_[i].tile);
  }
  for (size_t i = 0; const Stripe& stripe : fusion_.stripes) {
    if (stripe.changes() || stripe_bytes_[i] == 0) {
      frames_[i] = fusion_.frame_of(stripe);
      stripe_bytes_[i] =
          round_up(frames_[i].size.product(), context_.settings.scratchpad.alignment);
    }
    ++i;
  }
  return possible;
}

/// With a depth of 1, a stage comes just after the last reader of its results, and so can reuse
/// their slots.
void FusionLayout::order_members(bool staged) {
  std::vector<GroupMember>& members = fusion_.members;
  std::vector<size_t>& order = order_;
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < members.size(); ++i) {
    const bool lags = staged && members[i].unit != members[i - 1].unit;
    members[i].stage = members[i - 1].stage + (lags ? 1 : 0);
  }
  for (int64_t stage = members.back().stage; fusion_.depth == 1 && stage-- > 0;) {
    const auto run = std::ranges::equal_range(members, stage, {}, &GroupMember::stage);
    const auto begin = order.begin() + (run.begin() - members.begin());
    const auto end = begin + std::ssize(run);
    auto after = end;
    for (const size_t member : std::span(begin, end)) {
      for (size_t output = nest(member).inputs.size(); output < nest(member).operands(); ++output) {
        const auto reader = std::find(after, order.end(), fusion_.stripe_of({member, output}).last);
        if (reader != order.end()) after = reader + 1;
      }
    }
    std::rotate(begin, end, after);
  }
  for (size_t position = 0; const size_t member : order) members[member].position = position++;
}

std::optional<int64_t> FusionLayout::slots_for(const Stripe& stripe) const {
  const auto stage = [&](size_t member) { return fusion_.members[member].stage; };
  const int64_t lag = stage(stripe.last) - stage(stripe.first);
  const bool moves_early = fusion_.moves_early(stripe);
  if (moves_early && stripe.writers > 0 && stage(stripe.last_writer) != stage(stripe.first))
    return std::nullopt;
  if (!stripe.changes()) return 1;
  int64_t slots = lag + fusion_.depth_of(stripe);
  if (stripe.writers > 0) {
    slots =
        lag +
        (fusion_.members[stripe.last].position >= fusion_.members[stripe.first].position ? 1 : 0) +
        (stripe.is_stored() ? fusion_.depth_of(stripe) - 1 : 0);
  }
  if (fusion_.block == 1 && !stripe.cuts[kInner]) {
    // Its turns are a whole sweep apart, and one that is written late is free for most of that.
    const bool is_late =
        stripe.writers > 0 && (accumulates(stripe.first) || fusion_.members[stripe.first].is_late);
    return ceil_div(slots - (is_late ? 0 : 1), fusion_.loops[kInner].count) + (is_late ? 0 : 1);
  }
  if (fusion_.block == 1) return std::max<int64_t>(slots, moves_early ? 2 : 1);
  if (stripe.cuts[kInner]) return stripe.rolls() ? std::nullopt : std::optional(slots);
  return slots <= fusion_.block ? std::optional(fusion_.block) : std::nullopt;
}

/// Passing stripes of one stage share room, from one's last use to another's first.
int64_t FusionLayout::share_room(int64_t used) {
  struct Shared {
    size_t last;
    int64_t bytes;
  };
  std::vector<Shared> rooms;
  const auto stage = [&](size_t member) { return fusion_.members[member].stage; };
  for (size_t i = 0; i < fusion_.stripes.size(); ++i) {
    Stripe& stripe = fusion_.stripes[i];
    if (!is_passing(stripe, fusion_)) continue;
    auto room = std::ranges::find_if(rooms, [&](const Shared& one) {
      return one.last < stripe.first && stage(one.last) == stage(stripe.first) &&
             fusion_.members[one.last].unit == fusion_.members[stripe.first].unit;
    });
    if (room == rooms.end()) room = rooms.insert(room, Shared{});
    *room = {stripe.last, std::max(room->bytes, stripe_bytes_[i])};
    stripe.slots = {1, stripe_bytes_[i], room - rooms.begin(), stripe_bytes_[i]};
  }
  // Each room's number and size give way to its offset.
  for (Shared& room : rooms) room.bytes = skew_.take(used, room.bytes, 1).offset;
  for (Stripe& stripe : fusion_.stripes) {
    if (is_passing(stripe, fusion_)) stripe.slots.offset = rooms[stripe.slots.offset].bytes;
  }
  return used;
}

std::optional<int64_t> FusionLayout::arrange(bool staged, int64_t depth, int64_t block) {
  fusion_.depth = depth;
  fusion_.block = block;
  if (block > 1 && lasting_locals_) return std::nullopt;
  order_members(staged);
  int64_t used = share_room(shared_locals_ + lasting_locals_.value_or(0));
  // Those that change come first, since they are the ones that bank conflicts matter for.
  for (const bool changing : {true, false}) {
    for (size_t i = 0; i < fusion_.stripes.size(); ++i) {
      Stripe& stripe = fusion_.stripes[i];
      if (stripe.cuts[kInner].has_value() != changing || is_passing(stripe, fusion_)) continue;
      const std::optional<int64_t> slots = slots_for(stripe);
      if (!slots && !stripe.resident) return std::nullopt;
      stripe.slots = stripe.resident ? TileSlots() : skew_.take(used, stripe_bytes_[i], *slots);
    }
  }
  return used;
}

KernelSchedule FusionLayout::schedule_of(size_t member) const {
  const LoopNest& loops = nest(member);
  KernelSchedule schedule{{tile(member)}, std::vector<TileSlots>(loops.operands())};
  for (const Dims& band : loops.parallel)
    schedule.tiling.order = schedule.tiling.order.followed_by(band);
  schedule.tiling.order = schedule.tiling.order.followed_by(loops.reduction);
  int64_t used = accumulates(member) ? shared_locals_ : 0;
  for (const LocalBuffer& local : loops.locals) {
    schedule.locals.push_back(skew_.take(
        used, local_bytes(loops, local, tile(member), context_.settings.scratchpad.alignment), 1));
  }
  return schedule;
}

}  // namespace tilesim
