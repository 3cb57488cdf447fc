#include "compiler/schedule/schedule.h"

#include "compiler/memory/allocator.h"
#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/tiling_search.h"
#include "isa/base/error.h"
#include "isa/base/interrupt.h"
#include "isa/base/limits.h"

namespace tilesim {
namespace {

/// Lays a kernel's slots one after another in its workspace.
void assign_slots(KernelSchedule& schedule, const LoopNest& nest, const BankSkew& skew,
                  int64_t alignment) {
  const Tiling& tiling = schedule.tiling;
  int64_t used = 0;
  const auto take = [&](int64_t count, int64_t bytes, const Dims& strides) -> TileSlots {
    if (bytes == 0) return {};
    return {count, bytes, std::exchange(used, used + skew.room(bytes, count)), skew.pitch(bytes),
            strides};
  };
  const auto slots_for = [&](const KernelOperand& operand) -> TileSlots {
    if (!operand.is_buffered()) return {};
    OperandBuffer buffer(nest, operand, alignment);
    buffer.resize(tiling.size);
    return take(std::min(tiling.depth, buffer.transfers(tiling)), buffer.slot_bytes(),
                buffer.slot().strides);
  };
  std::ranges::transform(nest.inputs, std::back_inserter(schedule.inputs), slots_for);
  std::ranges::transform(nest.outputs, std::back_inserter(schedule.outputs), slots_for);
  for (const LocalBuffer& local : nest.locals) {
    schedule.locals.push_back(take(1, local_bytes(nest, local, tiling.size, alignment), {}));
  }
  schedule.workspace = used;
}

/// For a copy between operands where they lie.
KernelSchedule without_workspace(const LoopNest& nest, const CopyBody& body) {
  Dims size = nest.extents;
  if (body.bands > 1) size[1] = ceil_div(size[1], body.bands);
  return {.tiling = {size, nest.parallel[0].followed_by(nest.reduction)},
          .inputs = std::vector<TileSlots>(nest.inputs.size()),
          .outputs = std::vector<TileSlots>(nest.outputs.size())};
}

class Scheduler {
 public:
  Scheduler(const KernelModule& module, const Settings& settings)
      : module_(module), settings_(settings), allocator_(settings) {}

  Schedule run(Failures& failures) {
    Schedule schedule{std::vector<KernelSchedule>(module_.kernels.size())};
    std::optional<KernelOrigin> failed;
    for (const auto [kind, index] : module_.timeline) {
      if (kind == TimelineEntry::Kind::allocate) allocator_.allocate(module_.buffers[index]);
      if (kind == TimelineEntry::Kind::release) allocator_.release(index);
      if (kind != TimelineEntry::Kind::run || module_.kernels[index].origin == failed) continue;
      leave_if_interrupted();
      try {
        schedule.kernels[index] = schedule_kernel(module_.kernels[index]);
      } catch (const InputError& error) {
        failed = module_.kernels[index].origin;
        failures[*failed] = error.what();  // it comes before anything that stopped the lowering
      }
    }
    return schedule;
  }

 private:
  KernelSchedule schedule_kernel(const Kernel& kernel) {
    const LoopNest& nest = kernel.nest;
    if (!kernel.has_workspace()) return without_workspace(nest, std::get<CopyBody>(kernel.body));
    const CostModel costs(kernel, settings_);
    KernelSchedule schedule{
        .budget = {allocator_.largest_free(), allocator_.largest_clear(), idle_memory_}};
    std::tie(schedule.tiling, schedule.estimate) =
        choose_tiling(nest, costs, schedule.budget, settings_);
    assign_slots(schedule, nest, BankSkew(costs.skewed(), settings_),
                 settings_.scratchpad.alignment);
    allocator_.place_workspace(*schedule.workspace, nest);
    idle_memory_ = schedule.estimate.cycles - schedule.estimate.traffic;

    // Each tile takes an instruction at least.
    const int64_t tiles = schedule.tiling.counts(nest).product();
    if (tiles > kMaxTileInstructions - tiles_) throw InputError("{}", too_many_instructions());
    tiles_ += tiles;
    return schedule;
  }

  const KernelModule& module_;
  const Settings& settings_;
  /// Only for the free ranges. The addresses that it gives are not kept.
  Allocator allocator_;
  Cycles idle_memory_;
  int64_t tiles_ = 0;
};

}  // namespace

Dims Tiling::counts(const LoopNest& nest) const {
  Dims tiles;
  for (const int64_t loop : order) tiles.push_back(ceil_div(nest.extents[loop], size[loop]));
  return tiles;
}

WorkspaceSizes Schedule::workspace_sizes() const {
  WorkspaceSizes sizes(kernels.size());
  std::ranges::transform(kernels, sizes.begin(), &KernelSchedule::workspace);
  return sizes;
}

Schedule schedule_kernels(const KernelModule& module, const Settings& settings,
                          Failures& failures) {
  return Scheduler(module, settings).run(failures);
}

}  // namespace tilesim
