#include "compiler/kernel/verification.h"
#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {
namespace {

void verify_tiling(const Tiling& tiling, const LoopNest& nest, const Verification& check) {
  const size_t loops = nest.extents.size();
  check.that(
      tiling.size.size() == loops && std::ranges::is_permutation(tiling.order, plain_order(loops)),
      "it does not have each loop once");
  check.that(tiling.depth > 0, "no tile is under way");
  for (size_t loop = 0; loop < loops; ++loop) {
    check.that(tiling.size[loop] > 0 && tiling.size[loop] <= nest.extents[loop],
               "the tiles of loop {} have size {}", loop, tiling.size[loop]);
  }
  check.that(tiling.order.part(loops - nest.reduction.size(), loops) == nest.reduction,
             "the reduction is not innermost, in its own order");
  bool outer_are_single = true;
  for (const int64_t loop : nest.reduction) {
    check.that(outer_are_single || tiling.size[loop] == nest.extents[loop],
               "cutting loop {} changes the order of the reduction", loop);
    outer_are_single &= tiling.size[loop] == 1;
  }
}

/// The slots that one kernel uses.
class SlotVerifier {
 public:
  SlotVerifier(const Group& group, const Verification& check) : group_(group), check_(check) {}

  void add_locals(const LoopNest& nest, const KernelSchedule& schedule) {
    for (size_t i = 0; const LocalBuffer& local : nest.locals) {
      take(local.name, schedule.locals[i++], local_bytes(nest, local, schedule.tiling.size, 1));
    }
  }

  void add_operand(const LoopNest& nest, const KernelOperand& operand, const Tiling& tiling,
                   const TileSlots& slots) {
    check_.that((slots.count > 0) == operand.is_buffered(), "{} has {} slots", operand.name,
                slots.count);
    if (slots.count == 0) return;
    // Loads run ahead of the arithmetic, and would overwrite a tile that is yet to be used.
    const int64_t transfers = OperandBuffer(nest, operand, 1).transfers(tiling);
    check_.that(slots.count >= std::min(tiling.depth, transfers),
                "{} has fewer slots than tiles under way", operand.name);
    const Tile largest{.type = operand.view.type,
                       .shape = largest_part(operand, tiling.size),
                       .strides = slots.strides};
    take(operand.name, slots, largest.extent().size());
  }

  /// Those that hold something while the member runs.
  void add_stripes(const Fusion& fusion, size_t member) {
    for (const Stripe& stripe : fusion.stripes) {
      if (stripe.resident) continue;
      const bool lasts = !stripe.transient || stripe.rolls() || !stripe.cuts[kInner];
      if (!lasts && (member < stripe.first || member > stripe.last)) continue;
      take("a stripe", stripe.slots, fusion.frame_of(stripe).size.product());
    }
  }

 private:
  void take(std::string_view name, const TileSlots& slots, int64_t needed) {
    if (needed == 0) return;
    check_.that(slots.count > 0 && slots.bytes >= needed, "a tile of {} is larger than its slot",
                name);
    const Address begin(slots.offset);
    const AddressRange range{begin, begin + (slots.count - 1) * slots.pitch + slots.bytes};
    const auto overlaps = [&](AddressRange other) { return other.overlaps(range); };
    check_.that(slots.pitch >= slots.bytes && std::ranges::none_of(taken_, overlaps),
                "a slot of {} overlaps another", name);
    check_.that(range.within(group_.workspace.size()), "its slots leave the workspace");
    taken_.push_back(range);
  }

  const Group& group_;
  const Verification& check_;
  std::vector<AddressRange> taken_;
};

void verify_kernel(const Schedule& schedule, const Group& group, size_t index) {
  const Verification check{"the schedule of kernel", index};
  const LoopNest& nest = schedule.kernels[index].nest;
  const KernelSchedule& own = schedule.tilings[index];
  verify_tiling(own.tiling, nest, check);
  check.that(own.operands.size() == nest.operands() && own.locals.size() == nest.locals.size(),
             "its slots are not those of the kernel");
  SlotVerifier slots(group, check);
  if (group.fusion) slots.add_stripes(*group.fusion, index - group.first);
  for (size_t i = 0; i < nest.operands(); ++i) {
    const KernelOperand& operand = nest.operand(i);
    if (!group.fusion) slots.add_operand(nest, operand, own.tiling, own.operands[i]);
    const auto& [home, address] = schedule.buffers[operand.view.buffer];
    const bool is_there = operand.view.on_chip()               ? address.has_value()
                          : home == Residence::Home::transient ? group.fusion.has_value()
                                                               : home == Residence::Home::memory;
    check.that(is_there, "{} is not where its buffer is", operand.name);
  }
  slots.add_locals(nest, own);
}

}  // namespace

void verify(const Schedule& schedule, const KernelModule& module) {
  const Verification check{"the schedule"};
  check.that(schedule.kernels.size() == module.kernels.size() &&
                 schedule.tilings.size() == module.kernels.size() &&
                 schedule.buffers.size() == module.buffers.size(),
             "it is not of this module");
  size_t next = 0;
  for (const Group& group : schedule.groups) {
    const size_t members = group.fusion ? group.fusion->members.size() : 1;
    check.that(
        group.first == next && group.end == next + members && group.end <= module.kernels.size(),
        "kernel {} runs out of turn", next);
    while (next < group.end) verify_kernel(schedule, group, next++);
  }
  check.that(next == module.kernels.size(), "kernel {} is in no group", next);
}

}  // namespace tilesim
