#include "compiler/schedule/fusion/tasks.h"

namespace tilesim {

std::vector<StepTask> tasks_of(const Fusion& fusion) {
  using enum StepTask::Kind;
  // Where a task goes: at the front, or around the body of a member.
  enum Rank : uint8_t { kFront, kBefore, kBody, kStore, kMove, kAfter, kRanks };
  std::vector<std::pair<size_t, StepTask>> placed;
  placed.reserve(fusion.members.size() + fusion.stores.size() + 2 * fusion.stripes.size());
  const auto place = [&](size_t member, Rank rank, StepTask task) {
    placed.emplace_back(rank == kFront ? 0 : fusion.members[member].position * kRanks + rank, task);
  };
  const auto stage = [&](size_t member) { return fusion.members[member].stage; };

  for (size_t i = 0; i < fusion.members.size(); ++i) place(i, kBody, {body, i, i, stage(i)});
  for (size_t i = 0; i < fusion.stores.size(); ++i) {
    const size_t member = fusion.stores[i].member;
    if (fusion.stripe_of(fusion.stores[i]).is_stored())
      place(member, kStore, {store, i, member, stage(member)});
  }
  for (size_t i = 0; i < fusion.stripes.size(); ++i) {
    const Stripe& stripe = fusion.stripes[i];
    if (fusion.moves_early(stripe)) {
      place(stripe.first, stripe.is_loaded() ? kFront : kBefore,
            {move, i, stripe.first, stage(stripe.first)});
    } else if (stripe.rolls()) {
      place(stripe.last, kMove, {move, i, stripe.first, stage(stripe.last) - 1});
    }
    if (!stripe.is_loaded()) continue;
    const StepTask ahead{load, i, stripe.first, stage(stripe.first) - 1};
    if (stripe.changes()) {
      place(stripe.last, fusion.depth_of(stripe) > 1 ? kFront : kAfter, ahead);
    } else if (stripe.first == 0) {
      place(0, kFront, ahead);
    } else {
      place(stripe.first, kBefore, {load, i, stripe.first, stage(stripe.first)});
    }
  }
  std::ranges::sort(placed, {}, [](const auto& one) {
    return std::tuple(one.first, one.second.index, one.second.kind);
  });
  std::vector<StepTask> tasks(placed.size());
  std::ranges::transform(placed, tasks.begin(), &std::pair<size_t, StepTask>::second);
  return tasks;
}

}  // namespace tilesim
