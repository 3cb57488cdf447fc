#pragma once

#include "compiler/kernel/buffer_uses.h"
#include "compiler/kernel/split_loops.h"
#include "compiler/schedule/cost_model.h"
#include "compiler/schedule/estimate.h"

namespace tilesim {

/// What the searches know of a module.
class ScheduleContext {
 public:
  ScheduleContext(const KernelModule& of, const Settings& machine);

  /// With its loops split.
  [[nodiscard]] const LoopNest& nest(size_t kernel) const { return split[kernel].nest; }
  /// Whether the machine may hold it on chip from one kernel to another.
  [[nodiscard]] bool may_be_kept(BufferId buffer) const {
    return !uses[buffer].is_indexed && !uses[buffer].is_rewritten &&
           (settings.schedule.keep_tensors || !uses[buffer].links_operators);
  }
  /// Whether it then needs no place in memory.
  [[nodiscard]] bool may_live_on_chip(BufferId buffer) const {
    const BufferUse& use = uses[buffer];
    return !use.writers.empty() && !use.must_be_in_memory() && may_be_kept(buffer);
  }
  /// Whether it need never be whole, if these kernels are fused.
  [[nodiscard]] bool is_transient(BufferId buffer, size_t first, size_t end) const {
    return may_live_on_chip(buffer) && uses[buffer].is_within(first, end);
  }
  [[nodiscard]] const Route& route(Access access) const {
    return routes_.at(static_cast<size_t>(access));
  }
  [[nodiscard]] const Route& route_of(BufferId buffer, bool writes) const;
  /// Of a box of a kernel's loops that is not cut. A transfer may do all of a copy.
  [[nodiscard]] Cycles compute(size_t kernel, const Dims& size) const;
  /// Of the matrix and the vector unit if nothing is cut, the shorter first.
  [[nodiscard]] std::pair<Cycles, Cycles> unit_times(size_t first, size_t end) const;

  const KernelModule& module;
  const Settings& settings;
  std::vector<BufferUse> uses;
  /// The kernels with their loops split, and the costs of those.
  std::vector<Kernel> split;
  std::vector<CostModel> costs;
  /// For each kernel, a number that it shares with those that differ only in their buffers.
  std::vector<int64_t> patterns;
  IssueCycles issue;
  TrafficPrice price;

 private:
  std::array<Route, 3> routes_;  // by access
  /// For each kernel, the time of all before it.
  std::vector<Cycles> matrix_before_;
  std::vector<Cycles> vector_before_;
};

}  // namespace tilesim
