#include "compiler/schedule/frontier.h"

namespace tilesim {
namespace {

constexpr size_t kMostStates = 6;

/// How much worse `other` may turn out than `state`, if it has at most `slack` less room.
Cycles regret(const PlanState& state, const PlanState& other, int64_t slack) {
  if (other.map.largest_free() + slack < state.map.largest_free()) return kNever;
  return std::max(other.score - state.score, other.hope - state.hope);
}

}  // namespace

bool Frontier::beats(const PlanState& state) const {
  return std::ranges::any_of(
      states_, [&](const PlanState& other) { return regret(state, other, 0) <= Cycles(); });
}

void Frontier::add(PlanState newcomer) {
  std::erase_if(states_,
                [&](const PlanState& old) { return regret(old, newcomer, 0) <= Cycles(); });
  states_.push_back(std::move(newcomer));
}

void Frontier::thin_out() {
  while (states_.size() > kMostStates) {
    std::pair<Cycles, size_t> least{kNever, 0};
    for (size_t i = 0; i < states_.size(); ++i) {
      const int64_t slack = states_[i].map.residents().empty() ? 0 : capacity_ / 32;
      for (const PlanState& other : states_) {
        if (&other != &states_[i]) least = std::min(least, {regret(states_[i], other, slack), i});
      }
    }
    states_.erase(states_.begin() + static_cast<int64_t>(least.second));
  }
}

}  // namespace tilesim
