#include "compiler/schedule/fusion/chain.h"

#include <numeric>

namespace tilesim {
namespace {

/// A chain reaches past so many kernels in a row that follow none of its axes.
constexpr int kMostStrangers = 2;

/// The bytes that position p of a loop touches: `length` from `start + p * stride` on, in every run
/// of `span` bytes of the buffer.
struct Sweep {
  int64_t span;
  int64_t start;
  int64_t stride;
  int64_t length;

  [[nodiscard]] Cut cut(const LoopProgress& progress) const {
    const int64_t low = start + progress.lead * stride;
    return {span, progress.reach * stride, low, low - stride + length};
  }
};

/// Nothing if the operand does not follow the loop, or not in that way.
std::optional<Sweep> sweep_of(const KernelOperand& operand, size_t loop, const Dims& extents,
                              int64_t buffer_bytes) {
  const BufferView& view = operand.view;
  const auto index = std::ranges::find_if(operand.map, [&](const AffineIndex& one) {
    return std::ranges::count(one.terms, loop, &AffineIndex::Term::loop) > 0;
  });
  if (index == operand.map.end()) return std::nullopt;
  const size_t own = index - operand.map.begin();
  const int64_t stride = view.strides[own];
  int64_t span = buffer_bytes;
  int64_t period = buffer_bytes;
  int64_t inner = size_of(view.type);
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    const int64_t other = view.strides[axis];
    if (axis == own || view.shape[axis] == 1) continue;
    if (other < 0) return std::nullopt;
    if (other <= stride) {
      inner += (view.shape[axis] - 1) * other;
    } else {
      span = std::min(span, other);
      period = std::gcd(period, other);
    }
  }
  const int64_t start = view.offset % span;
  if (stride <= 0 || period != span || start + (view.shape[own] - 1) * stride + inner > span) {
    return std::nullopt;
  }
  Dims one_position = extents;
  one_position[loop] = 1;
  return Sweep{span, start + index->offset * stride,
               std::ranges::find(index->terms, loop, &AffineIndex::Term::loop)->factor * stride,
               (index->span(one_position) - 1) * stride + inner};
}

bool move_alike(const std::optional<Cut>& a, const std::optional<Cut>& b) {
  return a && b ? a->span == b->span && a->reach == b->reach : !a && !b;
}

void include(std::optional<Cut>& all, const std::optional<Cut>& one) {
  if (!all || !one) return;
  all->low = std::min(all->low, one->low);
  all->high = std::max(all->high, one->high);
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
  Dims loops;
  for (const Dims& band : nest.parallel) loops = loops.followed_by(band);
  // A sum keeps its order if only its outermost loop is cut.
  const auto* const reduced =
      std::ranges::find_if(nest.reduction, [&](int64_t loop) { return nest.extents[loop] > 1; });
  if (reduced != nest.reduction.end()) loops.push_back(*reduced);
  for (const size_t loop : loops) {
    Axis axis{loop, nest.extents[loop]};
    if (add_progress(axis, LoopProgress{loop, nest.extents[loop], 0}))
      axes_.push_back(std::move(axis));
  }
}

bool Chain::may_join(size_t kernel) const {
  const LoopNest& nest = context_.nest(kernel);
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
    const bool is_apart = sweep && sweep->length <= sweep->stride;
    if (access.writes && !is_apart && !is_reduced(nest, progress->loop)) return false;
    axis.cuts.push_back(sweep ? std::optional(sweep->cut(*progress)) : std::nullopt);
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
  const auto follows = [](const Axis& axis) { return axis.progress.back().has_value(); };
  strangers_ = std::ranges::any_of(axes_, follows) ? 0 : strangers_ + 1;
  return !axes_.empty() && strangers_ <= kMostStrangers;
}

Dims Chain::axes() const {
  Dims loops;
  for (const Axis& axis : axes_) loops.push_back(static_cast<int64_t>(axis.loop));
  return loops;
}

bool Chain::are_alike(size_t a, size_t b) const {
  const auto is_cut = [](const std::optional<Cut>& cut) { return cut.has_value(); };
  return std::ranges::equal(axis_of(a).cuts, axis_of(b).cuts, {}, is_cut, is_cut);
}

const Chain::Axis& Chain::axis_of(size_t loop) const {
  return *std::ranges::find(axes_, loop, &Axis::loop);
}

/// Gives each operand of each member its stripe.
class Chain::StripeMaker {
 public:
  StripeMaker(const Chain& chain, Fusion& fusion) : chain_(chain), fusion_(fusion) {}

  /// In the order of the members. Returns whether the group is still sound.
  bool add(const Access& access, const ByLoop<std::optional<Cut>>& cuts) {
    const auto& [outer, inner] = cuts;
    if (outer && inner && outer->span == inner->span) return false;
    const OperandId id{access.kernel - chain_.first_, access.operand};
    const size_t index = stripe_for(access, id, cuts);
    Stripe& stripe = fusion_.stripes[index];
    fusion_.members[id.member].operands.push_back({index, inner ? inner->low : 0});
    stripe.last = id.member;
    for (const GroupLoopIndex loop : {kOuter, kInner}) {
      if (!move_alike(stripe.cuts[loop], cuts[loop])) return false;
      include(stripe.cuts[loop], cuts[loop]);
    }
    coverage_.resize(fusion_.stripes.size());
    Coverage& coverage = coverage_[index];
    if (access.writes) {
      const int64_t bytes = view_of(id).relative().bytes();
      coverage.written += bytes;
      coverage.in_parts |= bytes < stripe.buffer_bytes;
      ++stripe.writers;
      if (!stripe.transient) add_store(id);
    } else {
      if (!stripe.first_reader) stripe.first_reader = id.member;
      if (inner) coverage.read_high = std::max(coverage.read_high, inner->high);
    }
    if (stripe.writers == 0) return true;
    // Only the inner loop keeps a halo. And a stripe has only what the group itself has written.
    const bool began_earlier = chain_.context_.uses[access.buffer].writers[0] < chain_.first_;
    return (!stripe.cuts[kOuter] || stripe.cuts[kOuter]->halo() == 0) &&
           !(began_earlier && stripe.first_reader);
  }

  /// Whether each halo has been written throughout by the time that it moves.
  [[nodiscard]] bool has_whole_halos() const {
    for (size_t i = 0; const Stripe& stripe : fusion_.stripes) {
      const auto [written, in_parts, read_high] = coverage_[i++];
      if (!stripe.rolls() || stripe.writers == 0) continue;
      // Writers of parts may be level only as far as a reader has asked.
      if (written < stripe.buffer_bytes ||
          (in_parts && read_high < stripe.cuts[kInner].value().high))
        return false;
    }
    return true;
  }

 private:
  struct Coverage {
    int64_t written = 0;
    bool in_parts = false;
    int64_t read_high = INT64_MIN;
  };

  [[nodiscard]] const BufferView& view_of(OperandId id) const {
    return chain_.context_.nest(chain_.first_ + id.member).operand(id.operand).view;
  }

  /// A buffer that is written has one. Readers of another share one if they move alike.
  size_t stripe_for(const Access& access, OperandId id, const ByLoop<std::optional<Cut>>& cuts) {
    const ScheduleContext& context = chain_.context_;
    const BufferUse& use = context.uses[access.buffer];
    const auto writer = std::ranges::lower_bound(use.writers, chain_.first_);
    const bool is_written = writer != use.writers.end() && *writer < chain_.end_;
    const int64_t bytes = context.module.buffers[access.buffer].bytes;
    const bool reads_all = view_of(id).relative().bytes() == bytes && view_of(id).is_gapless();
    const auto serves = [&](const Stripe& stripe) {
      return stripe.buffer == access.buffer &&
             (is_written ||
              (!stripe.gathered_for && move_alike(stripe.cuts[kOuter], cuts[kOuter]) &&
               move_alike(stripe.cuts[kInner], cuts[kInner])));
    };
    const size_t index = std::ranges::find_if(fusion_.stripes, serves) - fusion_.stripes.begin();
    if (index < fusion_.stripes.size()) return index;
    fusion_.stripes.push_back(
        {.buffer = access.buffer,
         .buffer_bytes = bytes,
         .cuts = cuts,
         .first = id.member,
         .gathered_for = is_written || reads_all ? std::nullopt : std::optional(id),
         .transient = context.is_transient(access.buffer, chain_.first_, chain_.end_)});
    return index;
  }

  /// What a later member changes in place is stored only then.
  void add_store(OperandId id) {
    const Tile own = view_of(id).relative();
    std::erase_if(fusion_.stores, [&](OperandId earlier) {
      const Tile other = view_of(earlier).relative();
      return view_of(earlier).buffer == view_of(id).buffer && other.address == own.address &&
             other.extent().end == own.extent().end && view_of(id).is_gapless();
    });
    fusion_.stores.push_back(id);
  }

  const Chain& chain_;
  Fusion& fusion_;
  std::vector<Coverage> coverage_;  // by stripe
};

std::optional<Fusion> Chain::fused_along(std::optional<size_t> outer, size_t inner) const {
  if (outer && is_reduced(context_.nest(end_ - 1), *outer)) return std::nullopt;
  const Axis* across = outer ? &axis_of(*outer) : nullptr;
  const Axis& along = axis_of(inner);
  Fusion fusion{
      .loops = {GroupLoop{across != nullptr ? across->units : 1}, GroupLoop{along.units}}};
  fusion.members.reserve(end_ - first_);
  fusion.stripes.reserve(accesses_.size());
  for (size_t kernel = first_; kernel < end_; ++kernel) {
    const size_t back = end_ - 1 - kernel;
    const std::optional<LoopProgress> slow =
        across != nullptr ? across->progress[back] : std::nullopt;
    const std::optional<LoopProgress>& fast = along.progress[back];
    // Nothing is computed twice.
    if (across != nullptr && fast && (!slow || slow->loop == fast->loop)) return std::nullopt;
    fusion.members.push_back({.progress = {slow, fast}, .unit = context_.costs[kernel].unit()});
    fusion.members.back().operands.reserve(context_.nest(kernel).operands());
  }
  StripeMaker maker(*this, fusion);
  for (size_t i = accesses_.size(); i-- > 0;) {
    const std::optional<Cut> slow = across != nullptr ? across->cuts[i] : std::nullopt;
    if (!maker.add(accesses_[i], {slow, along.cuts[i]})) return std::nullopt;
  }
  return maker.has_whole_halos() ? std::optional(std::move(fusion)) : std::nullopt;
}

}  // namespace tilesim
