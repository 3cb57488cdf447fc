#include "models/memory/interconnect.h"

namespace tilesim {

Interconnect::Interconnect(const Settings::Interconnect& settings, MemoryTiming& memory)
    : arbitration_(settings.arbitration),
      memory_(memory),
      reads_{DataPath(settings.bytes_per_cycle.value())},
      writes_(reads_) {}

void Interconnect::submit(const Burst& burst) {
  burst.is_write ? enqueue(writes_, burst) : send(burst, burst.request, burst.request);
}

void Interconnect::send(const Burst& burst, Cycles now, Cycles crossed) {
  Burst onward = burst;
  onward.request = now;
  onward.tag = in_memory_.add(burst);
  in_memory_[onward.tag].request = crossed;
  memory_.submit(onward);
  ++in_flight_;
}

void Interconnect::enqueue(Direction& direction, const Burst& burst) {
  if (burst.core >= direction.waiting.size()) direction.waiting.resize(burst.core + 1);
  direction.waiting[burst.core].push_back(burst);
  direction.grant = std::min(direction.grant, std::max(burst.request, direction.path.free()));
}

void Interconnect::grant(Direction& direction) {
  auto& [path, waiting, last, now] = direction;
  size_t core = arbitration_ == Arbitration::round_robin ? (last + 1) % waiting.size() : 0;
  while (waiting[core].empty() || waiting[core].front().request > now) {
    core = (core + 1) % waiting.size();
  }
  const Burst burst = waiting[last = core].front();
  waiting[core].pop_front();
  const Cycles crossed = path.carry(now, burst.bytes);
  burst.is_write ? send(burst, now, crossed) : completions_.add({crossed, burst.tag});

  now = kNever;
  for (const std::deque<Burst>& queue : waiting) {
    if (!queue.empty()) now = std::min(now, std::max(queue.front().request, path.free()));
  }
}

std::optional<Completion> Interconnect::complete(Cycles until) {
  while (true) {
    const Cycles limit = completions_.next(until);
    Direction& first = writes_.grant < reads_.grant ? writes_ : reads_;
    const std::optional<Completion> answer =
        in_flight_ > 0 ? memory_.complete(std::min(limit, first.grant)) : std::nullopt;
    if (answer) {
      --in_flight_;
      Burst burst = in_memory_.take(answer->tag);
      burst.request = std::max(burst.request, answer->at);
      burst.is_write ? completions_.add({burst.request, burst.tag}) : enqueue(reads_, burst);
    } else if (first.grant < limit) {
      grant(first);
    } else {
      return completions_.take(until);
    }
  }
}

}  // namespace tilesim
