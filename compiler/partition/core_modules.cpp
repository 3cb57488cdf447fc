#include "compiler/partition/core_modules.h"

#include "compiler/kernel/buffer_uses.h"
#include "compiler/kernel/sweep.h"

namespace tilesim {
namespace {

std::vector<Sharing> sharing_of(const KernelModule& module, const Partition& partition) {
  const auto stage_of = [&](size_t kernel) -> const Stage& {
    return *std::ranges::upper_bound(partition.stages, kernel, {}, &Stage::end);
  };
  std::vector<Sharing> all;
  for (const BufferUse& use : buffer_uses(module)) {
    if (use.writers.empty()) {
      all.push_back(Sharing::shared);
      continue;
    }
    const Stage& stage = stage_of(use.writers.back());
    const bool begins_there = !use.is_input && use.writers.front() >= stage.first &&
                              (use.readers.empty() || use.readers.front() >= stage.first);
    const bool is_result = stage.kind != Stage::Kind::alone && use.writers.back() == stage.end - 1;
    const bool ends_there =
        !is_result && use.reads_from(stage.end) == 0 && !use.must_be_in_memory();
    all.push_back(!begins_there ? Sharing::rewritten : ends_there ? Sharing::own : Sharing::shared);
  }
  return all;
}

BufferView within_share(BufferView view, Share share) {
  view.offset = view.offset / share.span * share.width + view.offset % share.span - share.low;
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] % share.span == 0)
      view.strides[axis] = view.strides[axis] / share.span * share.width;
  }
  return view;
}

class CoreModuleBuilder {
 public:
  CoreModuleBuilder(const KernelModule& whole, const Partition& partition,
                    std::span<const Sharing> sharing, size_t core)
      : whole_(whole),
        partition_(partition),
        sharing_(sharing),
        module_{.operators = whole.operators} {
    module_.part.emplace().core = core;
  }

  void add(size_t stage_index, const CoreTask& task) {
    const Stage& stage = partition_.stages[stage_index];
    const std::map<BufferId, Share> shares = shares_of(stage, task);
    const size_t at_work =
        stage.kind == Stage::Kind::pipelined ? partition_.cores : stage.tasks.size();
    std::map<BufferId, BufferId> own;
    for (size_t index = stage.first; const std::optional<LoopRange>& range : task.ranges) {
      Kernel kernel = range ? sliced(partition_.kernels[index], *range) : whole_.kernels[index];
      ++index;
      for (size_t i = 0; i < kernel.nest.operands(); ++i) {
        BufferView& view = kernel.nest.operand(i).view;
        const auto share = shares.find(view.buffer);
        if (share != shares.end()) view = within_share(view, share->second);
        const auto [id, is_new] = (sharing_[view.buffer] == Sharing::own ? own : shared_)
                                      .try_emplace(view.buffer, module_.buffers.size());
        if (is_new)
          add_buffer(view.buffer,
                     share != shares.end() ? std::optional(share->second) : std::nullopt);
        view.buffer = id->second;
      }
      module_.kernels.push_back(std::move(kernel));
      module_.part->turns.push_back({stage_index, tasks_, at_work});
    }
    ++tasks_;
  }

  KernelModule finish() && { return std::move(module_); }

 private:
  void add_buffer(BufferId whole, std::optional<Share> share) {
    VirtualBuffer& buffer = module_.buffers.emplace_back(whole_.buffers[whole]);
    if (share) buffer.bytes = buffer.bytes / share->span * share->width;
    module_.part->buffers.push_back({whole, sharing_[whole], share});
  }

  /// For each of the task's own buffers that it makes only in part: all that it touches there.
  [[nodiscard]] std::map<BufferId, Share> shares_of(const Stage& stage,
                                                    const CoreTask& task) const {
    std::map<BufferId, Share> shares;
    for (size_t index = stage.first; const std::optional<LoopRange>& range : task.ranges) {
      const LoopNest& nest = partition_.kernels[index++].nest;
      for (size_t i = 0; range && i < nest.operands(); ++i) {
        const BufferId id = nest.operand(i).view.buffer;
        if (sharing_[id] != Sharing::own || !(nest.is_output(i) || shares.contains(id))) continue;
        const auto [span, start, stride, length] =
            sweep_of(nest.operand(i), range->loop, nest.extents, whole_.buffers[id].bytes).value();
        const int64_t low = std::max<int64_t>(start + range->begin * stride, 0);
        const int64_t high = std::min(start + (range->end - 1) * stride + length, span);
        Share& share = shares.try_emplace(id, Share{low, 0, span}).first->second;
        share.width = std::max(share.low + share.width, high) - std::min(share.low, low);
        share.low = std::min(share.low, low);
      }
    }
    return shares;
  }

  const KernelModule& whole_;
  const Partition& partition_;
  std::span<const Sharing> sharing_;
  KernelModule module_;
  std::map<BufferId, BufferId> shared_;
  size_t tasks_ = 0;
};

/// The cores' groups, by their stages.
std::vector<std::vector<const Group*>> groups_by_stage(const Partition& partition,
                                                       std::span<const KernelModule> modules,
                                                       std::span<const Schedule> schedules) {
  std::vector<std::vector<const Group*>> groups(partition.stages.size());
  for (size_t core = 0; core < modules.size(); ++core) {
    for (const Group& group : schedules[core].groups) {
      groups[modules[core].part->turns[group.first].stage].push_back(&group);
    }
  }
  return groups;
}

}  // namespace

std::vector<KernelModule> core_modules(const KernelModule& module, const Partition& partition) {
  const std::vector<Sharing> sharing = sharing_of(module, partition);
  std::vector<CoreModuleBuilder> builders;
  while (builders.size() < partition.cores)
    builders.emplace_back(module, partition, sharing, builders.size());
  for (size_t index = 0; index < partition.stages.size(); ++index) {
    for (const CoreTask& task : partition.stages[index].tasks) builders[task.core].add(index, task);
  }
  std::vector<KernelModule> modules;
  modules.reserve(builders.size());
  for (CoreModuleBuilder& builder : builders) modules.push_back(std::move(builder).finish());
  return modules;
}

Schedule outline_of(const KernelModule& module, const Partition& partition,
                    std::span<const KernelModule> modules, std::span<const Schedule> schedules) {
  Schedule outline{.kernels = module.kernels};
  for (const Sharing sharing : sharing_of(module, partition)) {
    outline.buffers.push_back(
        {sharing == Sharing::own ? Residence::Home::transient : Residence::Home::memory});
  }
  const auto by_stage = groups_by_stage(partition, modules, schedules);
  std::vector<Group>& groups = outline.groups;
  for (size_t index = 0; const Stage& stage : partition.stages) {
    const bool is_alone = stage.kind == Stage::Kind::alone;
    const bool continues = stage.kind == Stage::Kind::pipelined && stage.tasks[0].core > 0;
    if (!is_alone && !continues) groups.push_back({.first = stage.first});
    for (size_t first = stage.first; const Group* own : by_stage[index]) {
      if (is_alone) groups.push_back({.first = first});
      Group& group = groups.back();
      group.end = first = is_alone ? first + (own->end - own->first) : stage.end;
      group.peak_bytes = std::max(group.peak_bytes, own->peak_bytes);
    }
    ++index;
  }
  return outline;
}

}  // namespace tilesim
