#pragma once

#include "compiler/kernel/sweep.h"
#include "compiler/partition/partition.h"
#include "compiler/schedule/context.h"

namespace tilesim {

/// A stage in the making. A loop of its last kernel is divided into tasks, and each kernel before
/// that computes what the later ones of its task read.
class Division {
 public:
  /// What the tasks add up to.
  struct Work {
    /// By task.
    std::vector<Cycles> compute;
    std::vector<Cycles> transfers;
    /// Of all the tasks, and then as one task would move them.
    int64_t constant_bytes = 0;
    int64_t other_bytes = 0;
    int64_t distinct_constants = 0;
    int64_t distinct_others = 0;
  };

  /// Of the one kernel before `end`, into up to `parts` tasks. Nothing if there would be only one.
  static std::optional<Division> along(const ScheduleContext& context, size_t end, size_t loop,
                                       int64_t parts);

  /// Adds the kernel before the first. Returns false, and changes nothing, if a result of that one
  /// is needed outside the stage or cannot be divided.
  bool extend();

  [[nodiscard]] size_t first() const { return end_ - ranges_.size(); }
  [[nodiscard]] size_t end() const { return end_; }
  [[nodiscard]] size_t tasks() const { return ranges_[0].size(); }
  [[nodiscard]] const Work& work() const { return work_; }
  /// Whether each task touches one stretch of the buffer, further on than the task before.
  [[nodiscard]] bool streams(BufferId buffer) const;

  /// The tasks are all those of core 0.
  [[nodiscard]] Stage stage(Stage::Kind kind) const;

 private:
  /// By task. Empty for a kernel that each task computes whole.
  using Ranges = std::vector<LoopRange>;
  /// What each task reads of a buffer, in every run of `span` bytes.
  struct Demand {
    int64_t span = 0;
    std::vector<AddressRange> bytes;
  };

  Division(const ScheduleContext& context, size_t end) : context_(&context), end_(end) {}

  [[nodiscard]] const Ranges& ranges_of(size_t kernel) const { return ranges_[end_ - 1 - kernel]; }
  [[nodiscard]] std::optional<Sweep> sweep(size_t kernel, const KernelOperand& operand) const;
  [[nodiscard]] bool may_join(size_t kernel) const;
  /// Nothing if every task may read all of it.
  [[nodiscard]] std::optional<Demand> demand_on(BufferId buffer) const;
  /// Empty if no loop of the kernel goes through the buffer in that way.
  [[nodiscard]] Ranges ranges_for(size_t kernel, const KernelOperand& output,
                                  const Demand& demand) const;
  void add(Ranges ranges);
  /// With a `sign` of -1, it takes that back.
  void count_transfers(size_t kernel, const KernelOperand& operand, bool writes, int64_t sign);

  const ScheduleContext* context_;
  size_t end_;
  std::vector<Ranges> ranges_;  // from the last kernel back
  Work work_;
};

}  // namespace tilesim
