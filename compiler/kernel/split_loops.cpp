#include "compiler/kernel/split_loops.h"

#include <ranges>
#include <set>

namespace tilesim {
namespace {

/// It leaves a tile room for the axes that instruction selection adds.
constexpr size_t kMostLoops = 6;

Dims with_pair(const Dims& values, size_t at, int64_t outer, int64_t inner) {
  return values.part(0, at)
      .followed_by({outer, inner})
      .followed_by(values.part(at + 1, values.size()));
}

Dims renumbered(const Dims& loops, size_t split) {
  Dims result;
  for (const int64_t loop : loops) {
    if (std::cmp_less_equal(loop, split)) result.push_back(loop);
    if (std::cmp_greater_equal(loop, split)) result.push_back(loop + 1);
  }
  return result;
}

/// Any other operand is a table.
bool has_axis_for(const KernelOperand& operand, size_t loop, const LoopNest& nest) {
  return operand.map.size() == nest.extents.size() &&
         (operand.follows(loop) || operand.view.shape[loop] == 1);
}

void split(LoopNest& nest, size_t loop, int64_t inner) {
  const int64_t outer = nest.extents[loop] / inner;
  for (size_t i = 0; i < nest.operands(); ++i) {
    KernelOperand& operand = nest.operand(i);
    if (!has_axis_for(operand, loop, nest)) continue;
    BufferView& view = operand.view;
    const bool follows = operand.follows(loop);
    view.shape = with_pair(view.shape, loop, follows ? outer : 1, follows ? inner : 1);
    view.strides = with_pair(view.strides, loop, view.strides[loop] * inner, view.strides[loop]);
    operand.map.insert(operand.map.begin() + static_cast<int64_t>(loop), operand.map[loop]);
    for (size_t axis = loop + 1; axis < operand.map.size(); ++axis) {
      for (AffineIndex::Term& term : operand.map[axis].terms) ++term.loop;
    }
  }
  nest.extents = with_pair(nest.extents, loop, outer, inner);
  nest.parallel[0] = renumbered(nest.parallel[0], loop);
  nest.reduction = renumbered(nest.reduction, loop);
  for (LocalBuffer& local : nest.locals) {
    local.loops = renumbered(local.loops, loop);
    local.only_if_split &= nest.reduction.size() <= 2;
  }
}

/// For each buffer, the strides at which some kernel begins a new axis.
class Seams {
 public:
  explicit Seams(size_t buffers) : strides_(buffers) {}

  void add(const LoopNest& nest) {
    for (size_t i = 0; i < nest.operands(); ++i) {
      const BufferView& view = nest.operand(i).view;
      for (size_t axis = 0; axis < view.rank() && view.storage != Storage::constant; ++axis) {
        if (view.shape[axis] > 1) strides_[view.buffer].insert(view.strides[axis]);
      }
    }
  }

  void apply(Kernel& kernel) {
    auto& [origin, nest, body] = kernel;
    if (!std::holds_alternative<ExpressionBody>(body) && !std::holds_alternative<CopyBody>(body)) {
      return;
    }
    for (size_t loop = 0; loop < nest.extents.size() && nest.extents.size() < kMostLoops; ++loop) {
      if (const int64_t inner = longest_run(nest, loop); inner > 1) split(nest, loop, inner);
    }
    add(nest);
  }

 private:
  /// The most positions of a loop from one seam to the next, or 1 if there is no seam within it.
  [[nodiscard]] int64_t longest_run(const LoopNest& nest, size_t loop) const {
    int64_t longest = 1;
    for (size_t i = 0; i < nest.operands(); ++i) {
      const KernelOperand& operand = nest.operand(i);
      if (!operand.follows(loop) || operand.view.strides[loop] <= 0) continue;
      const int64_t stride = operand.view.strides[loop];
      for (const int64_t seam : strides_[operand.view.buffer]) {
        const int64_t run = seam % stride == 0 ? seam / stride : 1;
        if (run > longest && run < nest.extents[loop] && nest.extents[loop] % run == 0)
          longest = run;
      }
    }
    return longest;
  }

  std::vector<std::set<int64_t>> strides_;
};

}  // namespace

std::vector<Kernel> split_loops(const KernelModule& module) {
  Seams seams(module.buffers.size());
  std::vector<Kernel> all = module.kernels;
  for (const Kernel& kernel : all) seams.add(kernel.nest);
  // Seams travel through a chain of elementwise kernels in both directions.
  for (Kernel& one : all) seams.apply(one);
  for (Kernel& one : std::views::reverse(all)) seams.apply(one);
  return all;
}

}  // namespace tilesim
