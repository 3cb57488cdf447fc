#pragma once

#include "models/memory/dram.h"
#include "models/memory/interconnect.h"
#include "models/memory/shared_cache.h"

namespace tilesim {

/// The timing of all that lies beyond the cores, as far as the machine has it: the interconnect,
/// then the cache, then a DRAM or the simple memory.
class MemorySystem {
 public:
  MemorySystem(const Program& program, const Settings& machine);
  MemorySystem(const MemorySystem&) = delete;
  MemorySystem& operator=(const MemorySystem&) = delete;

  MemoryTiming& timing() { return *nearest_; }
  /// For the time after the last write.
  void stop_batching_writes();
  /// Lets the DRAM finish the writes that it has answered. Returns when that is, or 0 without one.
  Cycles drain();
  /// For a run that lasted until `end`, and its writes that were still under way.
  MemoryStats stats_until(Cycles end);

 private:
  std::optional<FixedLatency> simple_;
  std::optional<Dram> dram_;
  std::optional<SharedCache> cache_;
  std::optional<Interconnect> interconnect_;
  MemoryTiming* nearest_;
};

}  // namespace tilesim
