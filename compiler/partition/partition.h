#pragma once

// Which core computes what. `docs/compiler.md` has a picture.

#include "compiler/kernel/slice.h"

namespace tilesim {

/// One core's part of a stage. It needs nothing from the stage's other tasks, and so computes again
/// what they share, such as a halo.
struct CoreTask {
  size_t core = 0;
  /// For each kernel of the stage. One without a range is computed whole.
  std::vector<std::optional<LoopRange>> ranges;
};

/// Consecutive kernels. Only what its last one writes is seen by later stages, unless it is
/// `alone`.
struct Stage {
  enum class Kind : uint8_t {
    /// One task, which is all of it.
    alone,
    /// A task for each of several cores.
    split,
    /// Tasks that one core takes in turn, while the cores of the stages around it do theirs.
    pipelined
  };

  size_t first = 0;
  size_t end = 0;
  Kind kind = Kind::alone;
  std::vector<CoreTask> tasks;
};

struct Partition {
  std::vector<Stage> stages;
  /// The module's kernels with their loops split, which the ranges refer to.
  std::vector<Kernel> kernels;
  /// How many have a task.
  size_t cores = 1;
  Cycles estimate;
  /// By the same rough rules.
  Cycles on_one_core;
};

/// The partition with the lowest estimate. Each stage has whole operators, or lies within one.
/// Unless `fuse`, no task computes for several operators.
Partition partition_kernels(const KernelModule& module, const Settings& machine, bool fuse);

/// A line for each stage.
std::string to_text(const Partition& partition, const KernelModule& module);

}  // namespace tilesim
