#pragma once

#include "compiler/schedule/group_options.h"
#include "compiler/schedule/schedule.h"
#include "compiler/schedule/scratchpad_map.h"

namespace tilesim {

/// A group as the planner chose it.
struct PlannedGroup {
  size_t first = 0;
  size_t end = 0;
  GroupOption option{};
  /// Those of its buffers that are on chip.
  std::vector<BufferId> resident;
  /// What comes on chip with it: its results, and then so many preloads.
  std::vector<ScratchpadMap::Resident> arrivals;
  size_t preloads = 0;
  AddressRange workspace;
  int64_t free_bytes = 0;
  int64_t resident_bytes = 0;
};

/// Chooses the groups, and what stays on chip between them, for the lowest score of the whole
/// model. A kernel that does not fit is added to `failures`.
std::vector<PlannedGroup> plan_groups(const ScheduleContext& context, bool fuse,
                                      Failures& failures);

/// Works out the slots and the stripes of what has been chosen.
Schedule schedule_of(const ScheduleContext& context, std::span<const PlannedGroup> groups);

}  // namespace tilesim
