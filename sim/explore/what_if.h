#pragma once

#include "sim/explore/sweep/sweep.h"

namespace tilesim {

/// What one resource does when there is twice as much of it.
struct WhatIf {
  std::string key;
  std::string from;
  std::string to;
  /// As in a sweep's row.
  std::string status;
  int64_t cycles_saved = 0;
  double area_added_mm2 = 0;
};

/// For each resource that the target could use, with the most cycles saved first, and then the
/// least area added. `cycles` are those on its base machine.
std::vector<WhatIf> rank_resources(const SweepTarget& target, int64_t cycles, size_t processes,
                                   const SweepListener& listener = {});

}  // namespace tilesim
