#pragma once

#include <functional>

#include "compiler/schedule/schedule.h"

namespace tilesim {

/// An estimate can be off by some hundred cycles where two groups meet, which matters in a short
/// run. For such a run, this also takes the schedules for smaller scratchpads, times the code of
/// each, and returns the best. Otherwise it returns `schedule`.
Schedule best_of_trials(Schedule schedule, const KernelModule& module, const Settings& settings,
                        bool fuse, const std::function<Program(const Schedule&)>& generate);

}  // namespace tilesim
