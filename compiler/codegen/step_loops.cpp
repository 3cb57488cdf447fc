#include "compiler/codegen/step_loops.h"

#include <numeric>

#include "compiler/codegen/stripe_places.h"
#include "compiler/codegen/tile_loops.h"
#include "compiler/schedule/fusion/tasks.h"

namespace tilesim {
namespace {

/// The steps in one trip of each loop, also when it is unrolled for the slots.
std::vector<int64_t> trip_sizes(const Fusion& fusion) {
  int64_t slots = 1;
  for (const Stripe& stripe : fusion.stripes) {
    if (stripe.cuts[kInner] && !stripe.resident) slots = std::lcm(slots, stripe.slots.count);
  }
  std::vector<int64_t> sizes;
  for (const int64_t steps :
       {int64_t{1}, fusion.block, fusion.block * fusion.loops[kInner].count}) {
    for (const int64_t size : {std::lcm(steps, slots), std::lcm(2 * steps, slots)}) {
      if (size <= kMostTilesInTrip) sizes.push_back(size);
    }
  }
  return sizes;
}

class StepEmitter {
 public:
  StepEmitter(InstructionSelector& selector, const KernelModule& module, const Schedule& schedule,
              const Group& group, const Allocation& allocation, const std::vector<bool>& dumped)
      : selector_(selector),
        module_(module),
        schedule_(schedule),
        group_(group),
        fusion_(group.fusion.value()),
        dumped_(dumped),
        places_(schedule, group, allocation),
        tasks_(tasks_of(fusion_)) {}

  void emit() {
    const int64_t steps = fusion_.steps();
    LoopRoller roller(tasks_.size(), steps, trip_sizes(fusion_));
    for (int64_t round = -1; round < steps + fusion_.members.back().stage; ++round) {
      for (size_t kind = 0; kind < tasks_.size(); ++kind) {
        const int64_t step = round - tasks_[kind].stage;
        if (step < 0 || step >= steps) continue;
        if (std::optional<TileSignature> found = signature(tasks_[kind], step, roller.may_roll())) {
          roller.add(kind, step, std::move(*found));
        }
      }
    }
    roller.emit(selector_, [&](size_t kind, int64_t step) { emit_task(tasks_[kind], step); });
  }

 private:
  [[nodiscard]] const Kernel& kernel(size_t member) const {
    return schedule_.kernels[group_.first + member];
  }

  [[nodiscard]] std::optional<StripeTransfer> transfer(const StepTask& task, int64_t step) const {
    if (task.kind == StepTask::Kind::load) return places_.load(task.index, step);
    if (task.kind == StepTask::Kind::move) return places_.move(task.index, step);
    return places_.store(fusion_.stores[task.index], step);
  }

  [[nodiscard]] TileSequence tiles(size_t member, const Box& box, int64_t step) const {
    std::vector<Tile> wholes(kernel(member).nest.operands());
    for (size_t i = 0; i < wholes.size(); ++i) wholes[i] = places_.on_chip({member, i}, step);
    return {kernel(member).nest, schedule_.tilings[group_.first + member], box, wholes,
            group_.workspace.begin};
  }

  [[nodiscard]] std::vector<PartDecl> parts(size_t member, int64_t step) const {
    std::vector<PartDecl> found;
    const LoopNest& nest = kernel(member).nest;
    for (size_t output = nest.inputs.size(); output < nest.operands(); ++output) {
      const BufferId id = nest.operand(output).view.buffer;
      if (schedule_.buffers[id].home != Residence::Home::transient || !dumped_[id]) continue;
      found.push_back(module_.in_dump(places_.part({member, output}, step)));
    }
    return found;
  }

  /// Nothing if the task has nothing to do in this step.
  [[nodiscard]] std::optional<TileSignature> signature(const StepTask& task, int64_t step,
                                                       bool in_full) const {
    if (task.kind != StepTask::Kind::body) {
      const std::optional<StripeTransfer> found = transfer(task, step);
      return found ? std::optional(transfer_signature(found->to, found->from)) : std::nullopt;
    }
    const std::optional<Box> box = places_.box(task.member, step);
    if (!box) return std::nullopt;
    if (!in_full) return TileSignature();
    TileSignature signature{{box->size.begin(), box->size.end()}};
    // The tiles between these two are alike if they are.
    const TileSequence all = tiles(task.member, *box, step);
    add_body(signature, kernel(task.member), all, 0);
    if (all.size() > 1) add_body(signature, kernel(task.member), all, all.size() - 1);
    for (const PartDecl& part : parts(task.member, step)) {
      signature.offsets.insert(signature.offsets.end(),
                               {part.bytes.address.value, part.slot.value});
    }
    return signature;
  }

  void emit_task(const StepTask& task, int64_t step) {
    selector_.set_owner(kernel(task.member).origin.owner);
    if (task.kind == StepTask::Kind::body) {
      const size_t lasting = selector_.parts().size();
      for (const PartDecl& part : parts(task.member, step)) selector_.parts().push_back({part});
      emit_tiles(selector_, kernel(task.member),
                 tiles(task.member, places_.box(task.member, step).value(), step));
      return selector_.parts().resize(lasting);
    }
    const auto [to, from, axis, most] = transfer(task, step).value();
    for (int64_t done = 0; done < to.shape[axis]; done += most) {
      const int64_t count = std::min(most, to.shape[axis] - done);
      selector_.transfer(to.slice(axis, done, count), from.slice(axis, done, count));
    }
  }

  InstructionSelector& selector_;
  const KernelModule& module_;
  const Schedule& schedule_;
  const Group& group_;
  const Fusion& fusion_;
  const std::vector<bool>& dumped_;
  StripePlaces places_;
  std::vector<StepTask> tasks_;
};

}  // namespace

void emit_fused(InstructionSelector& selector, const KernelModule& module, const Schedule& schedule,
                const Group& group, const Allocation& allocation, const std::vector<bool>& dumped) {
  StepEmitter(selector, module, schedule, group, allocation, dumped).emit();
}

}  // namespace tilesim
