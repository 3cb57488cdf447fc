#pragma once

// Energy and area to first order, for ranking designs. `docs/design/studies.md` has the formulas.

#include "models/interfaces/unit_table.h"

namespace tilesim {

/// What costs energy.
struct Events {
  /// Of the units that compute.
  PerUnit<Activity> activity;
  int64_t scratchpad_bytes = 0;
  /// As they are stored, so after compression.
  int64_t memory_bytes = 0;
  int64_t words_fetched = 0;

  [[nodiscard]] const Activity& of(Unit unit) const { return activity.at(index_of(unit)); }
  Events& operator+=(const Events& other);
};

/// In uJ or in mm2. Each unit that computes is a part, and so are "scratchpad", "memory" and
/// "sequencer". The area of "memory" is that of the DMA's buffers.
struct Estimate {
  std::vector<std::pair<std::string_view, double>> parts;

  [[nodiscard]] double total() const;
};

Estimate energy_of(const Events& events, const UnitTable& units, const Settings& machine);
Estimate area_of(const UnitTable& units, const Settings& machine);

}  // namespace tilesim
