#include "compiler/schedule/group_options.h"

namespace tilesim {

Kernel with_resident(Kernel kernel, std::span<const BufferId> resident) {
  for (size_t i = 0; i < kernel.nest.operands(); ++i) {
    BufferView& view = kernel.nest.operand(i).view;
    if (std::ranges::count(resident, view.buffer) > 0) view.storage = Storage::scratchpad;
  }
  return kernel;
}

GroupOptions::GroupOptions(const ScheduleContext& context, size_t kernel, Answers& answers)
    : context_(context), first_(kernel), end_(kernel + 1), all_answers_(answers) {
  list_buffers();
}

GroupOptions::GroupOptions(const ScheduleContext& context, const Chain& chain, Answers& answers)
    : context_(context),
      first_(chain.first()),
      end_(chain.end()),
      fusion_(std::in_place, context, chain),
      all_answers_(answers) {
  list_buffers();
}

void GroupOptions::list_buffers() {
  for (size_t kernel = first_; kernel < end_; ++kernel) {
    const LoopNest& nest = context_.module.kernels[kernel].nest;
    for (size_t i = 0; i < nest.operands(); ++i) {
      const BufferId id = nest.operand(i).view.buffer;
      if (fusion_ && context_.is_transient(id, first_, end_)) continue;
      const size_t position = std::ranges::find(buffers_, id) - buffers_.begin();
      if (position == buffers_.size()) {
        buffers_.push_back(id);
        touched_.push_back(0);
      }
      if (nest.operand(i).direct) continue;
      touched_[position] =
          std::max(touched_[position], nest.operand(i).bytes_touched(nest.extents));
    }
  }
}

std::vector<int64_t> GroupOptions::pattern() const {
  std::vector<int64_t> pattern = {fusion_ ? 1 : 0};
  std::map<BufferId, int64_t> numbers;
  for (size_t kernel = first_; kernel < end_; ++kernel) {
    pattern.push_back(context_.patterns[kernel]);
    const LoopNest& nest = context_.nest(kernel);
    for (size_t i = 0; i < nest.operands(); ++i) {
      const BufferId id = nest.operand(i).view.buffer;
      const std::vector<size_t>& writers = context_.uses[id].writers;
      pattern.insert(pattern.end(), {numbers.try_emplace(id, numbers.size()).first->second,
                                     context_.is_transient(id, first_, end_) ? 1 : 0,
                                     context_.may_live_on_chip(id) ? 1 : 0, std::ssize(writers),
                                     !writers.empty() && writers[0] < first_ ? 1 : 0});
    }
  }
  return pattern;
}

Cycles GroupOptions::lowest_score(std::span<const BufferId> resident) const {
  std::array<Cycles, kPathCount> paths;
  Cycles traffic;
  for (size_t i = 0; const BufferId id : buffers_) {
    const int64_t bytes = touched_[i++];
    if (std::ranges::count(resident, id) > 0) continue;
    const std::vector<size_t>& writers = context_.uses[id].writers;
    const Route& route = context_.route_of(id, !writers.empty() && writers.back() >= first_);
    traffic += route.time_for(bytes);
    // Constants might be prefetched, at least as many as fit.
    const bool early = context_.module.buffers[id].storage == Storage::constant;
    if (!early) paths.at(route.path) += route.time_for(bytes);
  }
  // Steps have a cost, and a smaller gain would be within the error of the estimate.
  const Cycles least = std::max(context_.unit_times(first_, end_).second, std::ranges::max(paths));
  return scaled(least, fusion_ ? 1.005 : 1) + context_.price.toll(traffic);
}

std::optional<GroupOption> GroupOptions::search(std::span<const BufferId> resident,
                                                SearchBudget budget) {
  if (fusion_) {
    const auto choice = fusion_->choose(resident, budget, scaled(lowest_score(resident), 1.05));
    if (!choice) return std::nullopt;
    return GroupOption{choice->bytes, choice->estimate, *choice};
  }
  const Settings& settings = context_.settings;
  const Kernel kernel =
      running_alone(with_resident(context_.module.kernels[first_], resident), settings);
  const std::optional<TilingChoice> choice =
      choose_tiling(kernel, budget, settings, context_.price);
  if (!choice) return std::nullopt;
  return GroupOption{choice->bytes, choice->estimate, choice->tiling};
}

std::optional<GroupOption> GroupOptions::best(std::span<const BufferId> resident,
                                              SearchBudget budget) {
  budget.prefetched &= !fusion_;  // a group's first constants hardly depend on its steps
  if (answers_ == nullptr) answers_ = &all_answers_[pattern()];
  std::vector<bool> on_chip;
  on_chip.reserve(buffers_.size());
  for (const BufferId id : buffers_) on_chip.push_back(std::ranges::count(resident, id) > 0);
  for (const auto& [known, searched, option] : *answers_) {
    if (known != on_chip || searched.bytes < budget.bytes) continue;
    if (!option) return std::nullopt;
    if (searched.prefetched == budget.prefetched && option->bytes <= budget.bytes) return option;
  }
  return answers_->emplace_back(Answer{on_chip, budget, search(resident, budget)}).option;
}

}  // namespace tilesim
