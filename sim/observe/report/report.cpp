#include "sim/observe/report/report.h"

#include <cmath>

namespace tilesim {
namespace {

/// Down, so that the rounding errors of a long sum cannot lift a bound above what was achieved.
Cycles whole(double cycles) { return Cycles(static_cast<int64_t>(std::floor(cycles + 1e-6))); }

template <class Value, size_t kSize>
void add_each(std::array<Value, kSize>& sums, const std::array<Value, kSize>& terms) {
  for (size_t i = 0; i < kSize; ++i) sums.at(i) += terms.at(i);
}

}  // namespace

UnitReport& UnitReport::operator+=(const UnitReport& other) {
  busy += other.busy;
  overheads += other.overheads;
  add_each(stalled, other.stalled);
  return *this;
}

Cycles LowerBound::of(Unit unit) const {
  return std::max(whole(unit_cycles.at(index_of(unit))) - hidden.at(index_of(unit)), Cycles(0));
}

Cycles LowerBound::bandwidth() const {
  return std::max(whole(std::ranges::max(path_cycles)) - hidden.at(index_of(Unit::load)),
                  Cycles(0));
}

Cycles LowerBound::cycles() const {
  Cycles most = bandwidth();
  for (const UnitRow& row : kUnits) most = std::max(most, of(row.unit));
  return most;
}

LowerBound& LowerBound::operator+=(const LowerBound& other) {
  add_each(unit_cycles, other.unit_cycles);
  add_each(path_cycles, other.path_cycles);
  return *this;
}

std::string_view Tally::limit() const {
  Cycles most;
  std::string_view resource = "none";
  const auto consider = [&](std::string_view name, Cycles load) {
    if (load > most) resource = name;
    most = std::max(most, load);
  };
  for (const UnitRow& row : kUnits) {
    if (row.computes) consider(row.name, unit(row.unit).busy);
  }
  consider("bandwidth", whole(std::ranges::max(bound.path_cycles)));  // hidden or not, as above
  if (most * 2 < cycles()) return traffic >= setup ? "latency" : "setup";
  return resource;
}

double Tally::utilisation(const Settings& machine) const {
  const auto share = [](int64_t used, int64_t per_cycle, Cycles cycles) {
    if (used == 0) return 0.0;
    return static_cast<double>(used) / static_cast<double>(per_cycle) /
           static_cast<double>(cycles.count);
  };
  if (array_macs > 0) return share(array_macs, machine.matrix.rows * machine.matrix.cols, cycles());
  // Vector work under another operator's matrix work is in that one's cycles.
  return share(lanes_used, machine.vector.lanes, std::max(cycles(), vector_work));
}

Tally& Tally::operator+=(const Tally& other) {
  compute += other.compute;
  traffic += other.traffic;
  setup += other.setup;
  instructions += other.instructions;
  macs += other.macs;
  bytes_read += other.bytes_read;
  bytes_written += other.bytes_written;
  array_macs += other.array_macs;
  lanes_used += other.lanes_used;
  vector_work += other.vector_work;
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
  bound += other.bound;
  events += other.events;
  add_each(units, other.units);
  return *this;
}

Tally Report::total() const {
  Tally sum;
  for (const OperatorReport& row : operators) sum += row.tally;
  return sum;
}

double milliseconds(Cycles cycles, const Settings& machine) {
  return static_cast<double>(cycles.count) / (machine.clock_mhz * 1000);
}

Cycles Report::idle(Unit unit) const {
  const UnitReport own = total().unit(unit);
  Cycles rest = cycles() - own.busy;
  for (const Cycles stalled : own.stalled) rest = rest - stalled;
  return rest;
}

Unit Report::limiting_unit() const {
  const auto units = total().units;
  return static_cast<Unit>(std::ranges::max_element(units, {}, &UnitReport::busy) - units.begin());
}

}  // namespace tilesim
