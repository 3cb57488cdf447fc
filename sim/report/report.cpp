#include "sim/report/report.h"

namespace tilesim {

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
  return *this;
}

Tally Report::total() const {
  Tally sum;
  for (const OperatorReport& row : operators) sum += row.tally;
  return sum;
}

double Report::latency_ms() const {
  return static_cast<double>(cycles().count) / (machine.clock_mhz * 1000);
}

Cycles Report::idle(Unit unit) const {
  const UnitReport& own = units.at(index_of(unit));
  Cycles rest = cycles() - own.busy;
  for (const Cycles stalled : own.stalled) rest = rest - stalled;
  return rest;
}

Unit Report::limiting_unit() const {
  return static_cast<Unit>(std::ranges::max_element(units, {}, &UnitReport::busy) - units.begin());
}

}  // namespace tilesim
