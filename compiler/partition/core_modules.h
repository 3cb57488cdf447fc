#pragma once

#include "compiler/partition/partition.h"
#include "compiler/schedule/schedule.h"

namespace tilesim {

/// For each core of the partition, its tasks as a module that can be scheduled alone. A buffer that
/// only one stage touches becomes one for each of that stage's tasks, which holds the task's share.
std::vector<KernelModule> core_modules(const KernelModule& module, const Partition& partition);

/// The model as external memory sees it: a schedule without tiles, in which a split stage or a
/// pipeline is one group, and the buffers that the cores have to themselves are transients.
Schedule outline_of(const KernelModule& module, const Partition& partition,
                    std::span<const KernelModule> modules, std::span<const Schedule> schedules);

}  // namespace tilesim
