#include "sim/observe/report/run_reporter.h"

namespace tilesim {
namespace {

/// The units' figures are sums over the cores until then.
void take_means(OperatorStats& stats, int64_t cores) {
  const auto divide = [&](Cycles& cycles) { cycles.count /= cores; };
  for (UnitReport& unit : stats.units) {
    auto& [fill_and_drain, weight_load, output_stage, bank_conflicts] = unit.overheads;
    for (Cycles* one : {&unit.busy, &fill_and_drain, &weight_load, &output_stage, &bank_conflicts})
      divide(*one);
    std::ranges::for_each(unit.stalled, divide);
  }
  for (Activity& done : stats.events.activity) divide(done.work);
  for (Cycles& hidden : stats.bound.hidden_work) hidden.count = ceil_div(hidden.count, cores);
  for (double& cycles : stats.bound.unit_cycles) cycles /= static_cast<double>(cores);
}

/// Compression would shorten the lines by an amount that the cache does not know.
double miss_cycles(const Report& report) {
  const std::optional<CacheStats>& cache = report.memories.cache;
  if (!cache || report.machine.constants.compressed) return 0;
  const int64_t bytes = (cache->fills + cache->write_backs) * report.machine.cache.line_bytes;
  return static_cast<double>(bytes) / peak_bytes_per_cycle(report.machine);
}

/// The memories do not know the operators, so each gets its share by the bytes that it moves.
void share_out_memories(Report& report) {
  const OperatorStats total = report.total();
  const auto [memory, cache] =
      energy_of(report.memories, total.events.memory_bytes, total.cycles(), report.machine);
  for (auto& [declared, stats] : report.operators) {
    const double share =
        total.events.memory_bytes > 0
            ? static_cast<double>(stats.events.memory_bytes) /
                  static_cast<double>(total.events.memory_bytes)
            : static_cast<double>(stats.cycles().count) / static_cast<double>(total.cycles().count);
    stats.events.shared = {memory * share, cache * share};
    stats.bound.miss_cycles = miss_cycles(report) * share;
    stats.bound.longest_traffic = stats.cycles();
  }
}

}  // namespace

RunReporter::RunReporter(const Program& program, const Settings& machine)
    : system_(program, machine) {
  for (size_t core = 0; machine.cores > 1 && core < program.cores; ++core)
    cores_.add(program, machine);
}

void RunReporter::add_listeners(std::vector<Listener*>& listeners) {
  listeners.push_back(&system_);
  if (!cores_.all().empty()) listeners.push_back(&cores_);
}

void RunReporter::add_cores(Report& report) const {
  const int64_t cores = report.machine.cores;
  report.cores.resize(cores);
  for (auto& [declared, stats] : report.operators) {
    take_means(stats, cores);
    stats.cycles_by_core.resize(cores);
  }
  for (size_t core = 0; const CycleAttribution& own : cores_.all()) {
    for (size_t op = 0; const auto& [declared, stats] : own.report().operators) {
      report.operators[op++].stats.cycles_by_core[core] = stats.cycles();
    }
    report.cores[core++] = own.report().total();
  }
}

Report RunReporter::report(const MemoryStats& memories) const {
  Report report = system_.report();
  report.memories = memories;
  if (memories.dram || memories.cache) share_out_memories(report);
  if (!cores_.all().empty()) add_cores(report);
  return report;
}

}  // namespace tilesim
