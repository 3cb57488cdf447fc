#pragma once

// Energy and area to first order, for ranking designs. `docs/design/studies.md` has the formulas.

#include "models/interfaces/memory_stats.h"
#include "models/interfaces/unit_table.h"

namespace tilesim {

struct MemoryEnergy {
  double memory_uj = 0;
  double cache_uj = 0;
};

/// What costs energy.
struct Events {
  /// Of the units that compute.
  PerUnit<Activity> activity;
  int64_t scratchpad_bytes = 0;
  /// As they are stored, so after compression.
  int64_t memory_bytes = 0;
  int64_t words_fetched = 0;
  /// With a cache or a DRAM, whose energy does not follow from the bytes alone.
  MemoryEnergy shared;

  [[nodiscard]] const Activity& of(Unit unit) const { return activity.at(index_of(unit)); }
  Events& operator+=(const Events& other);
};

/// In uJ or in mm2, for all the cores together.
struct Estimate {
  std::vector<std::pair<std::string_view, double>> parts;

  [[nodiscard]] double total() const;
};

/// Of a whole run, in which the cores have moved so many bytes.
MemoryEnergy energy_of(const MemoryStats& stats, int64_t bytes, Cycles cycles,
                       const Settings& machine);
Estimate energy_of(const Events& events, Cycles cycles, const UnitTable& units,
                   const Settings& machine);
Estimate area_of(const UnitTable& units, const Settings& machine);

}  // namespace tilesim
