#pragma once

#include <algorithm>
#include <vector>

#include "isa/instructions/unit.h"
#include "isa/timing/route.h"

namespace tilesim {

/// When tasks would run, by the machine's rules for its sequencer, its queues and its memory. A
/// task is one instruction, or stands for several of one unit.
class TaskTimeline {
 public:
  struct Task {
    Unit unit;
    /// It cannot begin before this.
    Cycles ready;
    Cycles duration;
    /// How many entries of the queue it takes, and how long the sequencer needs to fetch each.
    int64_t entries;
    Cycles fetch;
  };

  explicit TaskTimeline(const Settings& settings)
      : queue_depth_(settings.sequencer.queue_depth), startup_(settings.dma.startup) {}

  void clear();

  /// Each takes the next task in the order of the code, and returns its end.
  Cycles compute(const Task& task);
  Cycles transfer(const Task& task, const Route& route);

  [[nodiscard]] Cycles sequencer() const { return sequencer_; }
  void hold_sequencer_until(Cycles cycle) { sequencer_ = std::max(sequencer_, cycle); }

  [[nodiscard]] Cycles end() const { return std::max(end_, sequencer_); }
  /// How long a load that came next would find its path free before the end.
  [[nodiscard]] Cycles idle_memory(const Route& route) const;

 private:
  struct Queued {
    int64_t entries;  // in the queue so far, with its own
    Cycles start;
    Cycles per_entry;
  };
  struct Queue {
    std::vector<Queued> tasks;
    size_t oldest = 0;  // that the sequencer may still have to wait for
    Cycles free;
  };
  struct Interval {
    Cycles begin;
    Cycles end;
  };

  /// Returns the task's start.
  Cycles enqueue(Queue& queue, const Task& task);
  /// Takes the first free cycles of a path from `from` on, and returns their end.
  static Cycles book(std::vector<Interval>& path, Cycles from, Cycles duration);

  int64_t queue_depth_;
  Cycles startup_;
  std::array<Queue, kUnitCount> queues_;
  std::array<std::vector<Interval>, kPathCount> paths_;  // when each is busy
  Cycles sequencer_;
  Cycles end_;
};

}  // namespace tilesim
