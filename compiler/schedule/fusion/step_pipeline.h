#pragma once

#include "compiler/schedule/fusion/tasks.h"
#include "compiler/schedule/fusion/work.h"
#include "compiler/schedule/task_timeline.h"

namespace tilesim {

/// The time of a fused group. It plays the tasks of the first few steps, and
/// takes the other steps to go at the pace that those reach.
class StepPipeline {
 public:
  StepPipeline(const ScheduleContext& context, size_t first, const Fusion& fusion,
               const FusionWork& work);

  /// Once other stripes are resident.
  void forget_tasks() { tasks_ = {}; }
  /// After the layout's `arrange`.
  CostEstimate estimate();

 private:
  /// When a slot's new bytes and its halo are there, and when its last use ends.
  struct SlotTimes {
    Cycles filled;
    Cycles moved;
    Cycles freed;
  };
  /// For each set of loops that something may follow.
  struct Turns {
    std::array<bool, 4> due;
    std::array<int64_t, 4> turn;
    int64_t inner;
  };
  /// A task's time in all steps, and how it goes through the positions that this is for.
  struct Length {
    Cycles all;
    ByLoop<bool> follows;
    int64_t rate = 0;
    int64_t lead = 0;
    int64_t extent = 0;
    bool is_late = false;
  };

  [[nodiscard]] size_t stripe_of(const StepTask& task) const {
    return task.kind == StepTask::Kind::store ? fusion_.stripe_index(fusion_.stores[task.index])
                                              : task.index;
  }
  [[nodiscard]] Length length_of(const StepTask& task) const;
  [[nodiscard]] Cycles duration_in(const Length& length, int64_t inner_step) const;
  void prepare(std::span<const StepTask> tasks);
  /// Returns the time of all the group's steps.
  Cycles play(std::span<const StepTask> tasks, Cycles least_period);
  SlotTimes& slot(size_t stripe, int64_t step);
  [[nodiscard]] TaskTimeline::Task task_on(Unit unit, Cycles ready, Cycles duration,
                                           int64_t instructions = 1) const;
  void play_body(size_t member, int64_t step, Cycles duration);
  void play_other(const StepTask& task, int64_t step, Cycles duration);

  const ScheduleContext& context_;
  size_t first_;
  const Fusion& fusion_;
  const FusionWork& work_;
  std::array<std::vector<StepTask>, 4> tasks_;  // for each depth, staged or not
  TaskTimeline timeline_;

  /// Only the loops, with as many steps as are played.
  Fusion played_;
  std::vector<Turns> turns_;        // by step
  std::vector<Length> lengths_;     // by task
  std::vector<size_t> first_slot_;  // by stripe, and one more
  std::vector<SlotTimes> slots_;
  std::vector<Cycles> step_ends_;
};

}  // namespace tilesim
