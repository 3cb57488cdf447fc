#include "compiler/schedule/residency.h"

namespace tilesim {

bool GreedyResidency::keeps_on_chip(int64_t bytes, Use use) const {
  if (use == Use::result && !settings_.schedule.keep_tensors) return false;
  // A quarter in one piece, and never less than the smallest tiles of any operator need: a look-up
  // table and a few lines.
  const Settings::Scratchpad& scratchpad = settings_.scratchpad;
  const int64_t to_leave = std::max(scratchpad.size / 4, 2048 + 16 * scratchpad.alignment);
  return allocator_.largest_free_after(bytes).value_or(0) >= to_leave;
}

}  // namespace tilesim
