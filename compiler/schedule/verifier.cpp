#include "compiler/kernel/verification.h"
#include "compiler/schedule/operand_buffer.h"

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

class SlotVerifier {
 public:
  SlotVerifier(const LoopNest& nest, const KernelSchedule& schedule, const Verification& check)
      : nest_(nest), schedule_(schedule), tiling_(schedule.tiling), check_(check) {}

  void run() {
    check_.that(schedule_.inputs.size() == nest_.inputs.size() &&
                    schedule_.outputs.size() == nest_.outputs.size() &&
                    schedule_.locals.size() == nest_.locals.size(),
                "its slots are not those of the kernel");
    for (size_t i = 0; const TileSlots& slots : schedule_.inputs) visit(nest_.inputs[i++], slots);
    for (size_t i = 0; const TileSlots& slots : schedule_.outputs) visit(nest_.outputs[i++], slots);
    for (size_t i = 0; const TileSlots& slots : schedule_.locals) {
      const LocalBuffer& local = nest_.locals[i++];
      take(local.name, slots, local_bytes(nest_, local, tiling_.size, 1));
    }
    const int64_t workspace = schedule_.workspace.value_or(0);
    check_.that(used_ <= workspace, "its slots leave the workspace");
    check_.that(workspace <= schedule_.budget.bytes, "its workspace is over the budget");
  }

 private:
  void visit(const KernelOperand& operand, const TileSlots& slots) {
    check_.that((slots.count > 0) == operand.is_buffered(), "{} has {} slots", operand.name,
                slots.count);
    if (slots.count == 0) return;
    // Loads run ahead of the arithmetic, and would overwrite a tile that is yet to be used.
    const int64_t transfers = OperandBuffer(nest_, operand, 1).transfers(tiling_);
    check_.that(slots.count >= std::min(tiling_.depth, transfers),
                "{} has fewer slots than tiles under way", operand.name);
    const Tile largest{.type = operand.view.type,
                       .shape = largest_part(operand, tiling_.size),
                       .strides = slots.strides};
    take(operand.name, slots, largest.extent().size());
  }

  void take(std::string_view name, const TileSlots& slots, int64_t needed) {
    if (needed == 0) return;
    check_.that(slots.count > 0 && slots.bytes >= needed, "a tile of {} is larger than its slot",
                name);
    check_.that(slots.offset >= used_ && slots.pitch >= slots.bytes,
                "a slot of {} overlaps another", name);
    used_ = slots.offset + (slots.count - 1) * slots.pitch + slots.bytes;
  }

  const LoopNest& nest_;
  const KernelSchedule& schedule_;
  const Tiling& tiling_;
  const Verification& check_;
  int64_t used_ = 0;
};

}  // namespace

void verify(const Schedule& schedule, const KernelModule& module) {
  Verification{"the schedule"}.that(schedule.kernels.size() == module.kernels.size(),
                                    "it is not of this module");
  for (size_t i = 0; i < module.kernels.size(); ++i) {
    const Verification check{"the schedule of kernel", i};
    const LoopNest& nest = module.kernels[i].nest;
    verify_tiling(schedule.kernels[i].tiling, nest, check);
    SlotVerifier(nest, schedule.kernels[i], check).run();
  }
}

}  // namespace tilesim
