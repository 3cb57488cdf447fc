#include "compiler/schedule/task_timeline.h"

namespace tilesim {

void TaskTimeline::clear() {
  for (Queue& queue : queues_) {
    queue.tasks.clear();
    queue.oldest = 0;
    queue.free = {};
  }
  for (std::vector<Interval>& path : paths_) path.clear();
  sequencer_ = end_ = {};
}

Cycles TaskTimeline::enqueue(Queue& queue, const Task& task) {
  // Its first entry finds room once so many have left the queue.
  const int64_t before = queue.tasks.empty() ? 0 : queue.tasks.back().entries;
  const auto has_left = [&](int64_t entries) {
    if (entries <= 0) return Cycles();
    while (queue.tasks[queue.oldest].entries < entries) ++queue.oldest;
    const Queued& oldest = queue.tasks[queue.oldest];
    const int64_t earlier = queue.oldest == 0 ? 0 : queue.tasks[queue.oldest - 1].entries;
    return oldest.start + oldest.per_entry * (entries - earlier - 1);
  };
  sequencer_ = std::max(sequencer_ + task.fetch, has_left(before + 1 - queue_depth_));
  const Cycles start = std::max({task.ready, queue.free, sequencer_});
  queue.tasks.push_back({before + task.entries, start, Cycles(task.duration.count / task.entries)});
  sequencer_ = std::max(sequencer_ + task.fetch * (task.entries - 1),
                        has_left(before + task.entries - queue_depth_));
  return start;
}

Cycles TaskTimeline::compute(const Task& task) {
  Queue& queue = queues_.at(index_of(task.unit));
  queue.free = enqueue(queue, task) + task.duration;
  end_ = std::max(end_, queue.free);
  return queue.free;
}

Cycles TaskTimeline::book(std::vector<Interval>& path, Cycles from, Cycles duration) {
  const auto first = std::ranges::lower_bound(path, from, {}, &Interval::end);
  Interval merged{from, from + duration};
  auto last = first;
  for (; last != path.end() && last->begin <= merged.end; ++last) {
    merged.begin = std::min(merged.begin, last->begin);
    merged.end += last->end - std::max(last->begin, from);
  }
  path.insert(path.erase(first, last), merged);
  return merged.end;
}

Cycles TaskTimeline::transfer(const Task& task, const Route& route) {
  Queue& queue = queues_.at(index_of(task.unit));
  const Cycles delay = startup_ + route.latency;
  std::vector<Interval>& path = paths_.at(route.path);
  const Cycles from = enqueue(queue, task) + delay;
  const Cycles booked = book(path, from, task.duration);
  // A parameter block waits only for the bursts that are under way.
  const Cycles end =
      task.unit == Unit::params ? std::min(booked, from + task.duration + route.latency) : booked;
  // The engine goes on once its last request is out.
  queue.free = (task.unit == Unit::params ? from : end) - delay;
  end_ = std::max(end_, end);
  return end;
}

Cycles TaskTimeline::idle_memory(const Route& route) const {
  const Cycles from = std::max(sequencer_, queues_.at(index_of(Unit::load)).free);
  Cycles idle = end() - from;
  for (const auto [begin, end] : paths_.at(route.path)) {
    idle = idle - std::max(end - std::max(begin, from + route.latency), Cycles());
  }
  return std::max(idle, Cycles());
}

}  // namespace tilesim
