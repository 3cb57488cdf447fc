#pragma once

#include "sim/observe/debug/per_core.h"
#include "sim/observe/report/cycle_attribution.h"

namespace tilesim {

/// Makes the report of a run from the attribution of the whole system's cycles, that of each
/// core's, and what the memories have done.
class RunReporter {
 public:
  RunReporter(const Program& program, const Settings& machine);

  void add_listeners(std::vector<Listener*>& listeners);
  /// After the run.
  [[nodiscard]] Report report(const MemoryStats& memories) const;

 private:
  void add_cores(Report& report) const;

  CycleAttribution system_;
  /// Empty if the machine has only one.
  PerCore<CycleAttribution> cores_;
};

}  // namespace tilesim
