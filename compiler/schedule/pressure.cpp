#include "compiler/schedule/pressure.h"

#include <numeric>

namespace tilesim {

std::vector<bool> narrow_points(const ScheduleContext& context) {
  const size_t kernels = context.module.kernels.size();
  std::vector<int64_t> live(kernels + 2);
  for (BufferId id = 0; const BufferUse& use : context.uses) {
    const int64_t bytes = context.module.buffers[id++].bytes;
    if (use.writers.empty()) continue;
    live[use.begin + 1] += bytes;
    live[use.end] -= bytes;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  std::vector<size_t> starts;
  for (size_t point = 0; point <= kernels; ++point) {
    if (begins_operator(context.module, point)) starts.push_back(point);
  }
  std::vector<bool> narrow(kernels + 1);
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto is_narrower = [&](size_t other) {
      return other > 0 && other < starts.size() - 1 && live[starts[other]] < live[starts[i]];
    };
    narrow[starts[i]] = !is_narrower(i - 1) && !is_narrower(i + 1);
  }
  return narrow;
}

std::vector<bool> worth_spilling(const ScheduleContext& context) {
  std::vector<int64_t> live(context.module.kernels.size() + 1);
  for (BufferId id = 0; const BufferUse& use : context.uses) {
    const int64_t bytes = context.may_live_on_chip(id) ? context.module.buffers[id].bytes : 0;
    live[use.begin] += bytes;
    live[use.end] -= bytes;
    ++id;
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  const int64_t size = context.settings.scratchpad.size;
  const int64_t to_leave = std::max<int64_t>(size / 4, 16384);
  std::vector<int64_t> crowded_before = {0};
  for (const int64_t bytes : live)
    crowded_before.push_back(crowded_before.back() + (bytes > size - to_leave ? 1 : 0));
  std::vector<bool> worth;
  for (const BufferUse& use : context.uses) {
    const bool is_large =
        context.module.buffers[worth.size()].bytes > std::max<int64_t>(size / 8, 512);
    worth.push_back(is_large && crowded_before[use.end] > crowded_before[use.begin]);
  }
  return worth;
}

std::vector<std::optional<int64_t>> bank_colours(const KernelModule& module) {
  std::vector<std::optional<int64_t>> colours(module.buffers.size());
  for (const auto& [origin, nest, body] : module.kernels) {
    if (!std::holds_alternative<ExpressionBody>(body)) continue;
    const auto colour_of = [&](const KernelOperand& input) { return colours[input.view.buffer]; };
    for (const KernelOperand& input : nest.inputs) {
      if (colour_of(input)) continue;
      std::optional<int64_t> colour = 0;
      while (std::ranges::count(nest.inputs, colour, colour_of) > 0) ++*colour;
      colours[input.view.buffer] = colour;
    }
  }
  return colours;
}

}  // namespace tilesim
