#include "compiler/schedule/fusion/chain.h"

#include <numeric>

#include "compiler/kernel/sweep.h"
#include "compiler/schedule/fusion/stripes.h"

namespace tilesim {
namespace {

/// A chain reaches past so many kernels in a row that share no data with it, or follow none of its
/// axes.
constexpr int kMostStrangers = 2;
constexpr size_t kMostLate = 6;

Cut cut_of(const Sweep& sweep, const LoopProgress& progress) {
  const int64_t low = sweep.start + progress.lead * sweep.stride;
  return {sweep.span, progress.reach * sweep.stride, low, low - sweep.stride + sweep.length};
}

bool is_reduced(const LoopNest& nest, size_t loop) {
  return std::ranges::count(nest.reduction, loop) > 0;
}

}  // namespace

/// Finds how the first kernel has to follow an axis that the others already do.
class Chain::Tracer {
 public:
  Tracer(const Chain& chain, const Axis& axis)
      : chain_(chain), axis_(axis), nest_(chain.context_.nest(chain.first_)) {}

  /// Returns whether there is a way. It is without progress if the kernel can only run first.
  bool trace(std::optional<LoopProgress>& progress) const {
    bool needed_whole = false;
    for (const KernelOperand& output : nest_.outputs) {
      const Demand demand = demand_on(output.view.buffer);
      if (demand.conflicts) return false;
      needed_whole |= demand.whole;
      if (demand.cut && !keep_ahead(output, *demand.cut, progress)) return false;
    }
    if (progress || needed_whole) return !progress || !needed_whole;
    // No later member wants its results, so it keeps pace with one that shares an input.
    for (const KernelOperand& input : nest_.inputs) {
      const std::optional<Cut> cut = demand_on(input.view.buffer).cut;
      const std::optional<Match> found = cut ? match(input, *cut) : std::nullopt;
      if (!found) continue;
      const auto& [loop, sweep] = *found;
      progress = {loop, cut->reach / sweep.stride,
                  floor_div(cut->high - sweep.start - sweep.length, sweep.stride) + 1};
      break;
    }
    return true;
  }

 private:
  /// What the later members touch of a buffer.
  struct Demand {
    std::optional<Cut> cut;
    bool whole = false;
    bool conflicts = false;
  };
  struct Match {
    size_t loop;
    Sweep sweep;
  };

  [[nodiscard]] Demand demand_on(BufferId buffer) const {
    Demand demand;
    for (size_t i = 0; i < axis_.cuts.size(); ++i) {
      if (chain_.accesses_[i].buffer != buffer) continue;
      const std::optional<Cut>& cut = axis_.cuts[i];
      demand.whole |= !cut;
      if (!demand.cut) demand.cut = cut;
      demand.conflicts |= cut && !move_alike(demand.cut, cut);
      include(demand.cut, cut);
    }
    return demand;
  }

  /// The outermost parallel loop that takes the operand through the runs of the cut.
  [[nodiscard]] std::optional<Match> match(const KernelOperand& operand, const Cut& cut) const {
    const int64_t bytes = chain_.context_.module.buffers[operand.view.buffer].bytes;
    std::optional<Match> best;
    for (size_t loop = 0; loop < nest_.extents.size(); ++loop) {
      if (nest_.extents[loop] == 1 || is_reduced(nest_, loop)) continue;
      const std::optional<Sweep> sweep = sweep_of(operand, loop, nest_.extents, bytes);
      if (!sweep || sweep->span != cut.span || cut.reach % sweep->stride != 0) continue;
      if (!best || sweep->stride > best->sweep.stride) best = {loop, *sweep};
    }
    return best;
  }

  /// Every position that begins before the end of what is demanded must be done.
  bool keep_ahead(const KernelOperand& output, const Cut& cut,
                  std::optional<LoopProgress>& progress) const {
    const std::optional<Match> found = match(output, cut);
    if (!found) return false;
    const auto& [loop, sweep] = *found;
    const LoopProgress needed{loop, cut.reach / sweep.stride,
                              ceil_div(cut.high - sweep.start, sweep.stride)};
    if (!progress) progress = needed;
    progress->lead = std::max(progress->lead, needed.lead);
    return progress->loop == loop && progress->reach == needed.reach;
  }

  const Chain& chain_;
  const Axis& axis_;
  const LoopNest& nest_;
};

Chain::Chain(const ScheduleContext& context, size_t end)
    : context_(context), first_(end - 1), end_(end) {
  if (!may_join(first_)) return;
  add_accesses(first_);
  const LoopNest& nest = context.nest(first_);
  for (const Dims& band : nest.parallel) {
    for (const size_t loop : band) add_axis(loop, std::nullopt);
  }
  add_sum_axis();
}

void Chain::add_axis(size_t loop, std::optional<size_t> sum) {
  const int64_t extent = context_.nest(first_).extents[loop];
  const size_t later = end_ - 1 - first_;
  Axis axis{later * Dims::kCapacity + loop, sum, extent};
  axis.progress.resize(later);
  axis.cuts.resize(accesses_.size() - context_.nest(first_).operands());
  if (axes_.size() < Dims::kCapacity && add_progress(axis, LoopProgress{loop, extent, 0}))
    axes_.push_back(std::move(axis));
}

/// A sum keeps its order if only its outermost loop is cut.
void Chain::add_sum_axis() {
  const LoopNest& nest = context_.nest(first_);
  const auto* const loop =
      std::ranges::find_if(nest.reduction, [&](int64_t one) { return nest.extents[one] > 1; });
  const auto is_shared = [](const KernelOperand& input) {
    return std::ranges::any_of(input.map, [](const AffineIndex& one) { return one.divisor > 1; });
  };
  // Steps might not start where tiles with shared elements must.
  if (loop != nest.reduction.end() && std::ranges::none_of(nest.inputs, is_shared))
    add_axis(*loop, first_);
}

bool Chain::may_join(size_t kernel) const {
  if (context_.module.task_of(kernel) != context_.module.task_of(end_ - 1)) return false;
  const LoopNest& nest = context_.nest(kernel);
  // What it adds to a cache is not all that later members read there.
  const KernelOperand& output = nest.outputs[0];
  if (output.direct || context_.uses[output.view.buffer].is_input) return false;
  return std::ranges::none_of(nest.inputs, [&](const KernelOperand& input) {
    if (input.direct || input.whole_in > 0) return true;
    // It would lag behind a later member that overwrites what it reads.
    const auto overwrites = [&](const Access& later) {
      return later.writes && later.buffer == input.view.buffer;
    };
    return std::ranges::count(nest.outputs, input.view, &KernelOperand::view) == 0 &&
           std::ranges::any_of(accesses_, overwrites);
  });
}

/// Whether a later member reads its result, or the same input. Another slice of it does not count.
bool Chain::shares_data(size_t kernel) const {
  const LoopNest& nest = context_.nest(kernel);
  return std::ranges::any_of(accesses_, [&](const Access& later) {
    if (later.writes || later.kernel == kernel) return false;
    const BufferView& read = context_.nest(later.kernel).operand(later.operand).view;
    const auto is_written = [&](const KernelOperand& own) {
      return own.view.buffer == read.buffer;
    };
    const auto is_read = [&](const KernelOperand& own) {
      return own.view.buffer == read.buffer && own.view.offset == read.offset;
    };
    return std::ranges::any_of(nest.outputs, is_written) ||
           std::ranges::any_of(nest.inputs, is_read);
  });
}

void Chain::add_accesses(size_t kernel) {
  const LoopNest& nest = context_.nest(kernel);
  for (size_t i = nest.operands(); i-- > 0;) {
    accesses_.push_back({kernel, i, nest.operand(i).view.buffer, nest.is_output(i)});
  }
}

bool Chain::add_progress(Axis& axis, std::optional<LoopProgress> progress) const {
  const LoopNest& nest = context_.nest(first_);
  axis.progress.push_back(progress);
  if (!progress) {
    axis.cuts.resize(accesses_.size());
    return true;
  }
  for (const Access& access : std::span(accesses_).subspan(axis.cuts.size())) {
    const std::optional<Sweep> sweep =
        sweep_of(nest.operand(access.operand), progress->loop, nest.extents,
                 context_.module.buffers[access.buffer].bytes);
    const bool is_apart = sweep && sweep->is_apart();
    if (access.writes && !is_apart && !is_reduced(nest, progress->loop)) return false;
    axis.cuts.push_back(sweep ? std::optional(cut_of(*sweep, *progress)) : std::nullopt);
  }
  axis.units = std::gcd(axis.units, progress->reach);
  return axis.units > 1;
}

bool Chain::extend() {
  if (first_ == 0 || axes_.empty() || !may_join(first_ - 1)) return false;
  add_accesses(--first_);
  std::erase_if(axes_, [&](Axis& axis) {
    std::optional<LoopProgress> progress;
    return !Tracer(*this, axis).trace(progress) || !add_progress(axis, progress);
  });
  // The last product may add up over the steps, if only a few vector kernels come after it.
  const auto is_product = [](const CostModel& costs) { return costs.unit() == Unit::matrix; };
  const std::span later = std::span(context_.costs).subspan(first_ + 1, end_ - first_ - 1);
  if (is_product(context_.costs[first_]) && later.size() <= kMostLate &&
      std::ranges::none_of(later, is_product))
    add_sum_axis();
  const auto follows = [](const Axis& axis) { return axis.progress.back().has_value(); };
  strangers_ = std::ranges::any_of(axes_, follows) && shares_data(first_) ? 0 : strangers_ + 1;
  return !axes_.empty() && strangers_ <= kMostStrangers;
}

Dims Chain::axes() const {
  Dims loops;
  for (const Axis& axis : axes_) loops.push_back(static_cast<int64_t>(axis.number));
  return loops;
}

bool Chain::are_alike(size_t a, size_t b) const {
  const auto is_cut = [](const std::optional<Cut>& cut) { return cut.has_value(); };
  return std::ranges::equal(axis_of(a).cuts, axis_of(b).cuts, {}, is_cut, is_cut);
}

const Chain::Axis& Chain::axis_of(size_t number) const {
  return *std::ranges::find(axes_, number, &Axis::number);
}

std::optional<Fusion> Chain::fused_along(std::optional<size_t> outer, size_t inner) const {
  const Axis* across = outer ? &axis_of(*outer) : nullptr;
  const Axis& along = axis_of(inner);
  if (across != nullptr && across->sum) return std::nullopt;
  Fusion fusion{
      .loops = {GroupLoop{across != nullptr ? across->units : 1}, GroupLoop{along.units}}};
  fusion.members.reserve(end_ - first_);
  for (size_t kernel = first_; kernel < end_; ++kernel) {
    const size_t back = end_ - 1 - kernel;
    const std::optional<LoopProgress> slow =
        across != nullptr ? across->progress[back] : std::nullopt;
    const std::optional<LoopProgress>& fast = along.progress[back];
    const bool is_late = along.sum && kernel > *along.sum;
    // Nothing is computed twice.
    if (across != nullptr && (slow ? fast && slow->loop == fast->loop : fast || is_late))
      return std::nullopt;
    fusion.members.push_back(
        {.progress = {slow, fast}, .is_late = is_late, .unit = context_.costs[kernel].unit()});
  }
  std::vector<CutOperand> operands;
  operands.reserve(accesses_.size());
  for (size_t i = accesses_.size(); i-- > 0;) {
    const auto& [kernel, operand, buffer, writes] = accesses_[i];
    operands.push_back({{kernel - first_, operand},
                        buffer,
                        {across != nullptr ? across->cuts[i] : std::nullopt, along.cuts[i]}});
  }
  return add_stripes(fusion, context_, first_, operands) ? std::optional(std::move(fusion))
                                                         : std::nullopt;
}

}  // namespace tilesim
