#pragma once

#include "compiler/schedule/context.h"
#include "compiler/schedule/fusion/fusion.h"

namespace tilesim {

/// Consecutive kernels, and the ways in which they can advance together. Each way is an axis: a
/// loop of the last kernel, or the sum of the last product, traced back through the buffers to the
/// loops of the others. It knows nothing of operators, only of which bytes each position of a loop
/// touches.
class Chain {
 public:
  /// Of the one kernel before `end`.
  Chain(const ScheduleContext& context, size_t end);

  [[nodiscard]] size_t first() const { return first_; }
  [[nodiscard]] size_t end() const { return end_; }
  /// Adds the kernel before the first. Returns whether the chain is still of use.
  bool extend();

  /// Their numbers, which stay as the chain grows.
  [[nodiscard]] Dims axes() const;
  /// Whether the same operands follow both axes, as they do the rows and the columns of an image.
  [[nodiscard]] bool are_alike(size_t a, size_t b) const;
  /// The kernels as a group with these loops, if that gives the right result. Its steps are yet to
  /// be sized.
  [[nodiscard]] std::optional<Fusion> fused_along(std::optional<size_t> outer, size_t inner) const;

 private:
  struct Access {
    size_t kernel;
    size_t operand;
    BufferId buffer;
    bool writes;
  };
  struct Axis {
    size_t number;
    std::optional<size_t> sum;  // the kernel whose reduction it is, if any
    int64_t units;
    std::vector<std::optional<LoopProgress>> progress;  // from the last kernel back
    std::vector<std::optional<Cut>> cuts;               // by access
  };
  class Tracer;

  [[nodiscard]] bool may_join(size_t kernel) const;
  [[nodiscard]] bool shares_data(size_t kernel) const;
  void add_accesses(size_t kernel);
  /// For a loop of the first kernel.
  void add_axis(size_t loop, std::optional<size_t> sum);
  void add_sum_axis();
  /// Returns whether the axis is still of use.
  bool add_progress(Axis& axis, std::optional<LoopProgress> progress) const;
  [[nodiscard]] const Axis& axis_of(size_t number) const;

  const ScheduleContext& context_;
  size_t first_;
  size_t end_;
  std::vector<Access> accesses_;  // from the last kernel back
  std::vector<Axis> axes_;
  int strangers_ = 0;
};

}  // namespace tilesim
