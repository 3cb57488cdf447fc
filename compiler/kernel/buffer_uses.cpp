#include "compiler/kernel/buffer_uses.h"

#include <ranges>

namespace tilesim {
namespace {

std::pair<size_t, size_t> first_and_last(const BufferUse& use) {
  std::pair<size_t, size_t> ends{SIZE_MAX, 0};
  for (const std::vector<size_t>* kernels : {&use.readers, &use.writers}) {
    if (kernels->empty()) continue;
    ends = {std::min(ends.first, kernels->front()), std::max(ends.second, kernels->back())};
  }
  return ends;
}

/// It rises from kernel to kernel. With several cores, each task counts as other operators.
std::pair<size_t, size_t> run_of(const KernelModule& module, size_t kernel) {
  return {module.task_of(kernel), module.kernels[kernel].origin.owner};
}

/// A dump and the sanitizer tell buffers apart by their operators. So what an operator shares, or
/// shows in a dump, keeps its room for as long as that operator runs.
void set_live_range(BufferUse& use, const KernelModule& module) {
  const auto operator_of = [&](size_t kernel) {
    const auto run = [&](size_t one) { return run_of(module, one); };
    const auto all = std::ranges::equal_range(
        std::views::iota(0U, static_cast<unsigned>(module.kernels.size())), run(kernel), {}, run);
    return std::pair<size_t, size_t>(all.front(), all.back() + 1);
  };
  const auto [first, last] = first_and_last(use);
  use.links_operators = operator_of(first) != operator_of(last);
  const bool writers_differ =
      !use.writers.empty() && operator_of(first) != operator_of(use.writers.back());
  use.begin = writers_differ ? operator_of(first).first : first;
  use.end = use.links_operators || use.is_tensor ? operator_of(last).second : last + 1;
  if (!module.part) return;
  // To the sanitizer, all stages of an operator are one, as are all operators of a divided stage.
  const std::vector<CorePart::Turn>& turns = module.part->turns;
  const auto continues = [&](size_t kernel) {
    return module.kernels[kernel].origin.owner == module.kernels[kernel - 1].origin.owner ||
           (turns[kernel].cores > 1 && turns[kernel].stage == turns[kernel - 1].stage);
  };
  if (turns[first].stage == turns[last].stage) return;
  while (use.end < turns.size() && continues(use.end)) ++use.end;
}

}  // namespace

bool BufferUse::is_within(size_t first, size_t limit) const {
  const auto [earliest, latest] = first_and_last(*this);
  return earliest >= first && latest < limit;
}

std::vector<BufferUse> buffer_uses(const KernelModule& module) {
  std::vector<BufferUse> uses(module.buffers.size());
  for (size_t index = 0; index < module.kernels.size(); ++index) {
    const LoopNest& nest = module.kernels[index].nest;
    for (size_t i = 0; i < nest.operands(); ++i) {
      BufferUse& use = uses[nest.operand(i).view.buffer];
      std::vector<size_t>& kernels = nest.is_output(i) ? use.writers : use.readers;
      if (kernels.empty() || kernels.back() != index) kernels.push_back(index);
      use.is_indexed |= nest.operand(i).direct;
    }
  }
  for (const auto& [declaration, view] : module.tensor_symbols) {
    BufferUse& use = uses[view.buffer];
    use.is_tensor = true;
    use.is_input |= declaration.role == TensorRole::input;
    use.is_output |= declaration.role == TensorRole::output;
  }
  for (BufferId id = 0; id < uses.size(); ++id) {
    if (module.buffers[id].is_variable()) uses[id].is_input = uses[id].is_output = true;
  }
  for (BufferId id = 0; module.part && id < uses.size(); ++id) {
    const Sharing sharing = module.part->buffers[id].sharing;
    uses[id].is_output = sharing != Sharing::own;
    uses[id].is_input = uses[id].is_rewritten = sharing == Sharing::rewritten;
  }
  for (BufferUse& use : uses) {
    if (use.is_touched()) set_live_range(use, module);
  }
  return uses;
}

bool begins_operator(const KernelModule& module, size_t kernel) {
  return kernel == 0 || kernel == module.kernels.size() ||
         run_of(module, kernel) != run_of(module, kernel - 1);
}

std::vector<int64_t> compulsory_bytes(const KernelModule& module) {
  const std::vector<BufferUse> uses = buffer_uses(module);
  std::vector<int64_t> by_operator(module.operators.size());
  // Views may overlap, so a buffer counts only as far as the most that is sure.
  std::vector<int64_t> counted(module.buffers.size());
  std::vector<AddressRange> covered(module.buffers.size());
  for (const auto& [origin, nest, body] : module.kernels) {
    for (size_t i = 0; i < nest.operands(); ++i) {
      const KernelOperand& operand = nest.operand(i);
      const BufferId id = operand.view.buffer;
      const bool is_given = uses[id].is_input || uses[id].writers.empty();
      if (nest.is_output(i) ? !uses[id].is_output : !is_given) continue;
      const int64_t touched = operand.bytes_moved(nest.extents);
      const AddressRange extent = operand.view.relative().extent();
      const bool apart = nest.is_output(i) || !extent.overlaps(covered[id]);
      const int64_t sure = std::min(apart ? counted[id] + touched : std::max(counted[id], touched),
                                    module.buffers[id].bytes);
      covered[id] = counted[id] == 0 ? extent
                                     : AddressRange{std::min(covered[id].begin, extent.begin),
                                                    std::max(covered[id].end, extent.end)};
      by_operator[origin.owner] += sure - std::exchange(counted[id], sure);
    }
  }
  return by_operator;
}

}  // namespace tilesim
