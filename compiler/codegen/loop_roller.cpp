#include "compiler/codegen/loop_roller.h"

namespace tilesim {

LoopRoller::LoopRoller(size_t kinds, int64_t tiles, std::vector<int64_t> trip_sizes)
    : tiles_(tiles), trip_sizes_(std::move(trip_sizes)) {
  std::erase_if(trip_sizes_, [&](int64_t size) { return size * (kFewestTrips - 1) >= tiles; });
  std::ranges::sort(trip_sizes_);
  trip_sizes_.erase(std::ranges::unique(trip_sizes_).begin(), trip_sizes_.end());
  if (may_roll()) positions_.assign(kinds, std::vector<int64_t>(tiles, -1));
}

void LoopRoller::add(size_t kind, int64_t tile, TileSignature signature) {
  Task& task = tasks_.emplace_back(Task{kind, tile});
  if (!may_roll()) return;
  positions_[kind][tile] = std::ssize(tasks_) - 1;
  task.form = forms_.try_emplace(std::move(signature.form), forms_.size()).first->second;
  task.offsets = std::move(signature.offsets);
}

/// How far the tasks from `first` keep their forms, with addresses that advance evenly.
LoopRoller::Repetition LoopRoller::extend(int64_t first, int64_t period, int64_t end) const {
  std::vector<std::vector<int64_t>> advances(positions_.size());  // by kind
  std::vector<int64_t> moved;
  int64_t at = first + period;
  for (; at < end; ++at) {
    const Task& task = tasks_[at];
    const Task& before = tasks_[at - period];
    if (task.kind != before.kind || task.form != before.form) break;
    moved.resize(task.offsets.size());
    std::ranges::transform(task.offsets, before.offsets, moved.begin(), std::minus());
    if (advances[task.kind].empty()) advances[task.kind] = moved;
    if (advances[task.kind] != moved) break;
  }
  return {period, at - first};
}

/// The tile loop whose whole trips reach the furthest from task `first`, or that task alone.
LoopRoller::Repetition LoopRoller::repetition_at(int64_t first, int64_t end) const {
  const Task& task = tasks_[first];
  Repetition best;
  for (const int64_t tiles : trip_sizes_) {
    if (task.tile + tiles >= tiles_) break;
    const int64_t period = positions_[task.kind][task.tile + tiles] - first;
    if (period <= 0 || first + kFewestTrips * period > end) continue;
    const Repetition found = extend(first, period, end);
    if (found.trips() >= kFewestTrips && found.trips() * period > best.trips() * best.period) {
      best = found;
    }
  }
  return best;
}

void LoopRoller::emit_tasks(CodeBuilder& builder, const EmitTask& emit_task, int64_t first,
                            int64_t end) const {
  while (first < end) {
    const Repetition found = repetition_at(first, end);
    const auto trip_start = [&](int64_t trip) { return first + trip * found.period; };
    if (found.length == 1) {
      emit_task(tasks_[first].kind, tasks_[first].tile);
    } else {
      builder.loop(
          found.trips(),
          [&](int64_t trip) {
            emit_tasks(builder, emit_task, trip_start(trip), trip_start(trip + 1));
          },
          [&] { emit_tasks(builder, emit_task, trip_start(found.trips()), first + found.length); });
    }
    first += found.length;
  }
}

}  // namespace tilesim
