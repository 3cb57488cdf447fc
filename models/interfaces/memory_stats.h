#pragma once

#include <optional>

#include "isa/base/units.h"

namespace tilesim {

/// Each burst is one of three: a hit found its row open, a miss found the bank closed, and a
/// conflict found another row.
struct DramStats {
  int64_t reads = 0;
  int64_t writes = 0;
  int64_t row_misses = 0;
  int64_t row_conflicts = 0;
  int64_t activates = 0;
  int64_t refreshes = 0;

  [[nodiscard]] int64_t bursts() const { return reads + writes; }
  [[nodiscard]] int64_t row_hits() const { return bursts() - row_misses - row_conflicts; }
};

/// Hits and misses count the lines that requests touch.
struct CacheStats {
  int64_t hits = 0;
  int64_t misses = 0;
  int64_t fills = 0;
  int64_t write_backs = 0;
};

/// What the memories have done in a run, as far as the machine has them.
struct MemoryStats {
  std::optional<DramStats> dram;
  std::optional<CacheStats> cache;

  MemoryStats& operator+=(const MemoryStats& other) {
    if (dram && other.dram) {
      for (const auto count :
           {&DramStats::reads, &DramStats::writes, &DramStats::row_misses,
            &DramStats::row_conflicts, &DramStats::activates, &DramStats::refreshes})
        (*dram).*count += (*other.dram).*count;
    }
    if (cache && other.cache) {
      for (const auto count :
           {&CacheStats::hits, &CacheStats::misses, &CacheStats::fills, &CacheStats::write_backs})
        (*cache).*count += (*other.cache).*count;
    }
    return *this;
  }
};

}  // namespace tilesim
