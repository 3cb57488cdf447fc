#include "sim/observe/report/report.h"

#include <cmath>
#include <map>
#include <numeric>

namespace tilesim {
namespace {

/// Down, so that the rounding errors of a long sum cannot lift a bound above what was achieved.
Cycles whole(double cycles) { return Cycles(static_cast<int64_t>(std::floor(cycles + 1e-6))); }

template <class Values>
void add_each(Values& sums, const Values& terms) {
  if constexpr (requires { sums.resize(0); }) sums.resize(std::max(sums.size(), terms.size()));
  for (size_t i = 0; i < terms.size(); ++i) sums.at(i) += terms.at(i);
}

}  // namespace

Cycles UnitReport::idle_in(Cycles run) const {
  return run - std::accumulate(stalled.begin(), stalled.end(), busy);
}

UnitReport& UnitReport::operator+=(const UnitReport& other) {
  busy += other.busy;
  overheads += other.overheads;
  add_each(stalled, other.stalled);
  return *this;
}

Cycles LowerBound::of(Unit unit) const {
  return std::max(whole(unit_cycles.at(index_of(unit))) - hidden_work.at(index_of(unit)),
                  Cycles(0));
}

Cycles LowerBound::busiest_path() const {
  return whole(std::max(std::ranges::max(path_cycles), miss_cycles));
}

Cycles LowerBound::bandwidth() const {
  return std::clamp(busiest_path() - hidden_traffic, Cycles(0), longest_traffic.value_or(kNever));
}

Cycles LowerBound::cycles() const {
  Cycles most = bandwidth();
  for (size_t unit = 0; unit < kMaxUnits; ++unit)
    most = std::max(most, of(static_cast<Unit>(unit)));
  return most;
}

LowerBound& LowerBound::operator+=(const LowerBound& other) {
  add_each(unit_cycles, other.unit_cycles);
  add_each(path_cycles, other.path_cycles);
  miss_cycles += other.miss_cycles;
  if (other.longest_traffic)
    longest_traffic = longest_traffic.value_or(Cycles()) + *other.longest_traffic;
  return *this;
}

void LowerBound::add_hidden(const LowerBound& other) {
  add_each(hidden_work, other.hidden_work);
  hidden_traffic += other.hidden_traffic;
}

std::string_view OperatorStats::limit(const UnitTable& table) const {
  Cycles most;
  std::string_view resource = "none";
  const auto consider = [&](std::string_view name, Cycles load) {
    if (load > most) resource = name;
    most = std::max(most, load);
  };
  for (const UnitInfo& row : table) {
    if (row.datapath) consider(row.name, unit(row.unit).busy);
  }
  consider("bandwidth", bound.busiest_path());
  if (most * 2 < cycles()) return traffic >= setup ? "latency" : "setup";
  return resource;
}

double OperatorStats::utilisation(const UnitTable& table, const Settings& machine) const {
  for (const UnitInfo& row : table) {
    const Activity& done = events.of(row.unit);
    const double at_peak = row.datapath ? row.datapath->cycles_at_peak(done, machine) /
                                              static_cast<double>(machine.cores)
                                        : 0;
    // Work under that of another operator on an earlier unit is in that one's cycles.
    if (at_peak > 0) return at_peak / static_cast<double>(std::max(cycles(), done.work).count);
  }
  return 0;
}

OperatorStats& OperatorStats::operator+=(const OperatorStats& other) {
  compute += other.compute;
  traffic += other.traffic;
  setup += other.setup;
  instructions += other.instructions;
  macs += other.macs;
  bytes_read += other.bytes_read;
  bytes_written += other.bytes_written;
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
  bound += other.bound;
  events += other.events;
  add_each(units, other.units);
  add_each(cycles_by_core, other.cycles_by_core);
  return *this;
}

void Report::append(const Report& step) {
  const Cycles before = cycles();
  std::multimap<std::pair<std::string, std::string>, size_t> unmatched;
  for (size_t i = 0; const auto& [declared, stats] : operators)
    unmatched.emplace(std::pair(declared.name, declared.op), i++);
  for (auto [declared, stats] : step.operators) {
    if (stats.instructions > 0) {
      stats.begin += before;
      stats.end += before;
    }
    const auto [same, others] = unmatched.equal_range({declared.name, declared.op});
    OperatorStats& sum = same == others ? operators.emplace_back(OperatorReport{declared}).stats
                                        : operators[unmatched.extract(same).mapped()].stats;
    sum += stats;
    sum.bound.add_hidden(stats.bound);
  }
  add_each(cores, step.cores);
  memories += step.memories;
  steps += step.steps;
  near_loads += step.near_loads;
  far_loads += step.far_loads;
  peak_scratchpad_bytes = std::max(peak_scratchpad_bytes, step.peak_scratchpad_bytes);
  peak_memory_bytes = std::max(peak_memory_bytes, step.peak_memory_bytes);
  groups.clear();
  if (!tokens || !step.tokens) return;
  tokens->steps.push_back(step.tokens->steps[0]);
  tokens->cache_bytes = step.tokens->cache_bytes;
}

OperatorStats Report::total() const {
  OperatorStats sum;
  for (const OperatorReport& row : operators) sum += row.stats;
  return sum;
}

OperatorStats Report::total(const GroupDecl& group) const {
  OperatorStats sum;
  for (size_t op = group.first; op <= group.last; ++op) sum += operators[op].stats;
  return sum;
}

double milliseconds(Cycles cycles, const Settings& machine) {
  return static_cast<double>(cycles.count) / (machine.clock_mhz * 1000);
}

const UnitInfo& Report::limiting_unit() const {
  const OperatorStats sum = total();
  return *std::ranges::max_element(units, {},
                                   [&](const UnitInfo& row) { return sum.unit(row.unit).busy; });
}

}  // namespace tilesim
