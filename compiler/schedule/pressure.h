#pragma once

// What the buffers that are live together tell the planner before it starts.

#include "compiler/schedule/context.h"

namespace tilesim {

/// For each point between kernels, whether an operator begins there with no more bytes live than at
/// the start of the one before and the one after.
std::vector<bool> narrow_points(const ScheduleContext& context);

/// For each buffer, whether it is large, and lives at a time when the scratchpad would be short of
/// room if it held all that may stay there.
std::vector<bool> worth_spilling(const ScheduleContext& context);

/// For each buffer that the vector unit reads, a number that differs from those of the buffers that
/// it reads at the same time.
std::vector<std::optional<int64_t>> bank_colours(const KernelModule& module);

}  // namespace tilesim
