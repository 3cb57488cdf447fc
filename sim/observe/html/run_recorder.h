#pragma once

#include <unordered_map>

#include "sim/observe/debug/per_core.h"
#include "sim/observe/trace/occupancy.h"
#include "sim/observe/trace/slicer.h"

namespace tilesim {

/// Keeps what a run's page shows of one core beyond the report, in room that does not grow with the
/// run.
class RunRecorder : public Slicer {
 public:
  static constexpr size_t kMostSlices = 80'000;
  static constexpr int64_t kMostBins = 8192;
  static constexpr int64_t kFewestBins = 1024;

  struct Recorded {
    Slice slice;
    int64_t key;
    size_t owner;
  };

  struct Usage {
    int64_t busy = 0;
    int64_t stalled = 0;
  };

  /// All executions of one instruction. The cycles are those of the unit that performs it, or
  /// for an Ethos-U's operation, of the unit that is busiest with it.
  struct Executions {
    int64_t word = 0;
    const ethosu::Operation* operation = nullptr;
    size_t owner = 0;
    int64_t count = 0;
    Unit unit = Unit::sequencer;
    Usage cycles;
  };

  struct Recording {
    /// The first ones. All that begin before `complete_until` are among them.
    std::vector<Recorded> slices;
    Cycles complete_until = kNever;
    /// Each unit's cycles in stretches of `bin_cycles`, for the whole run.
    std::vector<PerUnit<Usage>> bins;
    int64_t bin_cycles = 1;
    /// By `listing_key`.
    std::unordered_map<int64_t, Executions> by_key;
    std::vector<Occupancy::Sample> occupancy;
    int64_t occupancy_grain = 1;
  };

  explicit RunRecorder(const Program& program) : cores_(program.cores), occupancy_(program) {}

  void on_fetch(const DynamicInstruction& inst) override;
  void on_end(const DynamicInstruction& inst) override;
  void on_retire(const DynamicInstruction& inst) override;
  void after_run(ByteView memory) override;

  [[nodiscard]] const Recording& recording() const { return recording_; }

 private:
  void on_slice(const DynamicInstruction& inst, const Slice& slice) override;
  void add_to_bins(const Slice& slice);
  void halve_bins();

  /// They share the limits.
  size_t cores_;
  Recording recording_;
  Occupancy occupancy_;
  /// Each unit's cycles on an Ethos-U's unfinished operations, by their numbers.
  std::map<int64_t, PerUnit<Usage>> shares_;
};

}  // namespace tilesim
