#include "models/core/sync_unit.h"

namespace tilesim {

void SyncUnit::signal(const SyncCounter& counter, Cycles at) {
  State& state = counters_[counter];
  state.signals.push_back(counter.from.core == counter.to.core ? at : at + between_cores_);
  if (std::exchange(state.awaited, false)) status->wake(counter.to);
}

void SyncUnit::acquire(const SyncCounter& counter, const DynamicInstruction& inst) {
  State& state = counters_[counter];
  if (state.signals.empty()) {
    state.awaited = true;
    status->block(counter.to, {&inst, "a signal from {}", counter.from});
  }
  status->sleep_until(state.signals.front());
  state.signals.pop_front();
}

}  // namespace tilesim
