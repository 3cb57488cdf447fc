#include "compiler/backend/trials.h"

#include <bit>

#include "compiler/schedule/program_time.h"

namespace tilesim {
namespace {

constexpr Cycles kShortRun{50'000};
constexpr int64_t kSmallestTrial = 8192;

int64_t peak_of(const Schedule& schedule) {
  int64_t peak = 0;
  for (const Group& group : schedule.groups) {
    peak = std::max(peak, group.resident_bytes + group.workspace.size());
  }
  return peak;
}

/// The largest power of two, or one and a half times one, that is less than `bytes`.
int64_t size_below(int64_t bytes) {
  const auto power =
      static_cast<int64_t>(std::bit_floor<uint64_t>(std::max<int64_t>(bytes - 1, 0)));
  return power + power / 2 < bytes ? power + power / 2 : power;
}

}  // namespace

Schedule best_of_trials(Schedule schedule, const KernelModule& module, const Settings& settings,
                        bool fuse, const std::function<Program(const Schedule&)>& generate) {
  const Cycles expected = schedule.total().cycles;
  if (module.kernels.size() < 2 || expected > kShortRun || !settings.schedule.overlap_loads)
    return schedule;
  // Traffic only breaks ties here, since the cycles are known well.
  const auto score_of = [&](const Schedule& one) {
    return time_of(generate(one)) + Cycles(one.total().traffic.count / 256);
  };
  std::optional<Cycles> lowest;
  Settings smaller = settings;
  int64_t& size = smaller.scratchpad.size;
  // Room beyond twice the peak is of no use even for prefetching.
  for (size = size_below(std::min(size, 2 * peak_of(schedule) + 1)); size >= kSmallestTrial;
       size = size_below(size)) {
    Failures failures;
    Schedule trial = schedule_kernels(module, smaller, fuse, failures);
    if (!failures.empty() || trial.total().cycles > scaled(expected, 1.15)) break;
    if (!lowest) lowest = score_of(schedule);
    if (const Cycles score = score_of(trial); score < *lowest) {
      lowest = score;
      schedule = std::move(trial);
    }
  }
  return schedule;
}

}  // namespace tilesim
