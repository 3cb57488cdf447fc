#include "compiler/schedule/fusion/search.h"

#include <cmath>

#include "compiler/schedule/descent.h"
#include "compiler/schedule/fusion/step_pipeline.h"

namespace tilesim {
namespace {

void set_resident(Fusion& fusion, std::span<const BufferId> resident) {
  for (Stripe& stripe : fusion.stripes) {
    stripe.resident = std::ranges::count(resident, stripe.buffer) > 0;
  }
}

/// A first operator that follows no loop might as well run before the group. And all that a single
/// kernel can gain is to keep a halo, or an operand that does not follow the outer loop.
bool is_of_use(const Fusion& fusion, const ScheduleContext& context, size_t first) {
  if (fusion.members.size() == 1) {
    const bool broadcasts =
        std::holds_alternative<ExpressionBody>(context.module.kernels[first].body);
    return std::ranges::any_of(fusion.stripes, [&](const Stripe& stripe) {
      return fusion.loops[kOuter].units == 1
                 ? stripe.rolls()
                 : broadcasts && stripe.cuts[kOuter] && !stripe.cuts[kInner];
    });
  }
  const auto follows = [](const GroupMember& member) {
    return member.progress[kInner].has_value();
  };
  if (fusion.members.back().is_late && std::ranges::count_if(fusion.members, follows) < 2)
    return false;
  for (size_t kernel = first; const GroupMember& member : fusion.members) {
    if (member.progress[kOuter] || member.progress[kInner]) return true;
    if (begins_operator(context.module, ++kernel)) break;
  }
  return false;
}

}  // namespace

/// The chain along one or two of its axes.
class FusionSearch::Candidate {
 public:
  Candidate(const ScheduleContext& context, size_t first, Fusion fusion, const FusionChoice& axes)
      : fusion_(std::move(fusion)),
        layout_(context, first, fusion_),
        work_(context, first, fusion_, layout_),
        pipeline_(context, first, fusion_, work_),
        choice_(axes) {
    for (const GroupLoopIndex index : {kOuter, kInner}) {
      granules_[index] = granule(context, first, index);
    }
    const auto [lesser, greater] = context.unit_times(first, first + fusion_.members.size());
    has_both_units_ = lesser * 100 > greater;
  }

  void search(std::span<const BufferId> resident, SearchBudget budget,
              std::optional<FusionChoice>& best) {
    set_resident(fusion_, resident);
    budget_ = budget;
    pipeline_.forget_tasks();
    best_ = &best;
    if (held_bytes() > budget.bytes) return;
    for (const bool staged : {true, false}) {
      choice_.staged = staged;
      if (!staged || has_both_units_) try_steps();
    }
  }

 private:
  void try_steps() {
    choice_.block = 1;
    choice_.step[kOuter] = 1;
    if (!choice_.outer) return static_cast<void>(try_inner_steps());
    choice_.step[kInner] = 1;
    descend(kOuter, [&] { return try_inner_steps(); });
    const auto is_reloaded = [](const Stripe& stripe) {
      return stripe.is_loaded() && stripe.cuts[kInner] && !stripe.cuts[kOuter];
    };
    if (std::ranges::none_of(fusion_.stripes, is_reloaded)) return;
    choice_.step[kOuter] = granules_[kOuter];
    Descent blocks;
    for (const int64_t block :
         sizes_for(ceil_div(fusion_.loops[kOuter].units, granules_[kOuter]), 1)) {
      choice_.block = block;
      if (block == 1 || !blocks.add(try_inner_steps())) break;
    }
  }
  /// The fewest units that waste no part of the matrix unit, or of a vector step.
  [[nodiscard]] int64_t granule(const ScheduleContext& context, size_t first,
                                GroupLoopIndex index) const {
    const int64_t units = fusion_.loops[index].units;
    int64_t most = 1;
    for (size_t kernel = first; const GroupMember& member : fusion_.members) {
      const Dims& granules = context.costs[kernel++].granules();
      if (const std::optional<LoopProgress>& progress = member.progress[index]) {
        most = std::max(most, ceil_div(granules[progress->loop], progress->reach / units));
      }
    }
    return std::min(most, std::max<int64_t>(units / 2, 1));
  }

  [[nodiscard]] int64_t held_bytes() const {
    int64_t bytes = 0;
    for (const Stripe& stripe : fusion_.stripes) {
      if (!stripe.changes() && !stripe.resident) bytes += stripe.buffer_bytes;
    }
    return bytes;
  }

  bool fits(GroupLoopIndex index, int64_t step) {
    choice_.step[index] = step;
    return layout_.resize(choice_.step) &&
           layout_.arrange(choice_.staged, 1, choice_.block).value_or(INT64_MAX) <= budget_.bytes;
  }

  /// The size of nearly equal steps of at most `most` units, in whole granules if there is room.
  [[nodiscard]] int64_t even_step(GroupLoopIndex index, int64_t most) const {
    const int64_t units = fusion_.loops[index].units;
    const int64_t granule = most < granules_[index] ? 1 : granules_[index];
    return round_up(ceil_div(units, ceil_div(units, most - most % granule)), granule);
  }

  /// Scores the largest step that fits, and then smaller ones for as long as that helps. Returns
  /// the lowest score.
  template <class Score>
  Trial descend(GroupLoopIndex index, const Score& score) {
    int64_t fitting = 0;
    int64_t too_large = even_step(index, fusion_.loops[index].units - 1) + 1;
    for (int64_t step = too_large - 1; step > fitting;) {
      (fits(index, step) ? fitting : too_large) = step;
      // Room grows about as the step does, so a guess in the middle of the ratio ends soonest.
      const auto middle = static_cast<int64_t>(std::sqrt(static_cast<double>(fitting * too_large)));
      step = std::max(middle, fitting + 1);
      if (step >= too_large || (too_large - fitting) * 16 < fitting) break;
    }
    Descent descent;
    // The outer step decides how often things are loaded, so it falls slowly.
    const auto eighths = [&](int64_t most) {
      return index == kOuter ? 7 : most == fitting ? 6 : 4;
    };
    for (int64_t most = fitting; most > 0; most = choice_.step[index] * eighths(most) / 8) {
      choice_.step[index] = even_step(index, most);
      if (!descent.add(score())) break;
    }
    return descent.best();
  }

  Trial try_inner_steps() {
    return descend(kInner, [&] { return try_depths(); });
  }

  Trial try_depths() {
    if (!layout_.resize(choice_.step)) return {};
    work_.resize();
    const auto to_beat = [&] { return *best_ ? budget_.score((*best_)->estimate) : kNever; };
    const Cycles least = budget_.score(work_.least());
    if (!clearly_less(least, to_beat())) return {least, /*cramped=*/false};
    // Two slots are never slower than one.
    for (const int64_t depth : {2, 1}) {
      choice_.depth = depth;
      choice_.bytes = layout_.arrange(choice_.staged, depth, choice_.block).value_or(INT64_MAX);
      if (choice_.bytes > budget_.bytes) continue;
      choice_.estimate = pipeline_.estimate();
      const Cycles score = budget_.score(choice_.estimate);
      if (score < to_beat()) *best_ = choice_;
      return {score, depth == 1};
    }
    return {};
  }

  Fusion fusion_;
  FusionLayout layout_;
  FusionWork work_;
  StepPipeline pipeline_;
  FusionChoice choice_;
  ByLoop<int64_t> granules_{};
  bool has_both_units_ = false;
  SearchBudget budget_;
  std::optional<FusionChoice>* best_ = nullptr;
};

FusionSearch::FusionSearch(const ScheduleContext& context, const Chain& chain)
    : context_(context), chain_(chain) {}

FusionSearch::~FusionSearch() = default;

FusionSearch::Candidate* FusionSearch::candidate(std::optional<size_t> outer, size_t inner) {
  const auto [found, is_new] = candidates_.try_emplace({outer, inner});
  if (!is_new) return found->second.get();
  std::optional<Fusion> fusion = chain_.fused_along(outer, inner);
  if (fusion && is_of_use(*fusion, context_, chain_.first())) {
    found->second = std::make_unique<Candidate>(context_, chain_.first(), std::move(*fusion),
                                                FusionChoice{outer, inner});
  }
  return found->second.get();
}

std::optional<FusionChoice> FusionSearch::choose(std::span<const BufferId> resident,
                                                 SearchBudget budget, Cycles good_enough) {
  std::optional<FusionChoice> best;
  const auto search = [&](std::optional<size_t> outer, size_t inner) {
    if (Candidate* one = candidate(outer, inner)) one->search(resident, budget, best);
  };
  const auto is_settled = [&] { return best && best->estimate.score(kNever) <= good_enough; };
  // An axis that is like an earlier one has shorter runs, and only serves to cut that one finer.
  Dims distinct;
  std::vector<std::pair<size_t, size_t>> finer;
  for (const int64_t axis : chain_.axes()) {
    const auto* const like =
        std::ranges::find_if(distinct, [&](size_t other) { return chain_.are_alike(other, axis); });
    if (like == distinct.end()) {
      distinct.push_back(axis);
    } else {
      finer.emplace_back(*like, axis);
    }
  }
  for (const size_t axis : distinct) search(std::nullopt, axis);
  for (const auto& [outer, inner] : finer) {
    const bool is_fine_enough = best && best->inner == outer && best->step[kInner] > 1;
    if (!is_settled() && !is_fine_enough) search(outer, inner);
  }
  for (const size_t outer : distinct) {
    for (const size_t inner : distinct) {
      if (outer != inner && !is_settled()) search(outer, inner);
    }
  }
  return best;
}

std::pair<Fusion, std::vector<KernelSchedule>> fuse(const ScheduleContext& context, size_t first,
                                                    size_t end, const FusionChoice& choice,
                                                    std::span<const BufferId> resident) {
  Chain chain(context, end);
  while (chain.first() > first) chain.extend();
  Fusion fusion = chain.fused_along(choice.outer, choice.inner).value();
  set_resident(fusion, resident);
  FusionLayout layout(context, first, fusion);
  layout.resize(choice.step);
  layout.arrange(choice.staged, choice.depth, choice.block);
  std::vector<KernelSchedule> members;
  while (members.size() < end - first) members.push_back(layout.schedule_of(members.size()));
  return {std::move(fusion), std::move(members)};
}

}  // namespace tilesim
