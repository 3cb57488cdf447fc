#include "sim/observe/report/estimates.h"

#include <cmath>

namespace tilesim {
namespace {

constexpr double kMicro = 1e-6;  // from pJ to uJ, and from um2 to mm2
constexpr double kKiB = 1024;

double real(int64_t count) { return static_cast<double>(count); }

}  // namespace

Events& Events::operator+=(const Events& other) {
  for (size_t unit = 0; unit < kMaxUnits; ++unit) activity.at(unit) += other.activity.at(unit);
  scratchpad_bytes += other.scratchpad_bytes;
  memory_bytes += other.memory_bytes;
  words_fetched += other.words_fetched;
  return *this;
}

double Estimate::total() const {
  double sum = 0;
  for (const auto& [name, value] : parts) sum += value;
  return sum;
}

Estimate energy_of(const Events& events, const UnitTable& units, const Settings& machine) {
  Estimate energy;
  for (const UnitInfo& row : units) {
    if (!row.datapath) continue;
    energy.parts.emplace_back(row.name, row.datapath->energy_uj(events.of(row.unit), machine));
  }
  const Settings::Energy& pj = machine.energy;
  const double on_chip = pj.scale * kMicro;
  // Most of an access goes on wires, which are as long as the memory's side.
  const double wires = std::sqrt(real(machine.scratchpad.size) / (128 * kKiB));
  energy.parts.emplace_back("scratchpad",
                            on_chip * real(events.scratchpad_bytes) * pj.scratchpad_pj * wires);
  energy.parts.emplace_back("memory", kMicro * real(events.memory_bytes) * pj.memory_pj);
  energy.parts.emplace_back("sequencer", on_chip * real(events.words_fetched) * pj.fetch_pj);
  return energy;
}

Estimate area_of(const UnitTable& units, const Settings& machine) {
  constexpr int64_t kEntryBytes = 192;  // the longest instruction and a parameter block, about
  Estimate area;
  int64_t queues = 0;
  int64_t engines = 0;
  for (const UnitInfo& row : units) {
    if (row.datapath) area.parts.emplace_back(row.name, row.datapath->area_mm2(machine));
    if (row.role != UnitRole::parameters) ++queues;
    if (row.role == UnitRole::load || row.role == UnitRole::store) ++engines;
  }
  const Settings::Area& um2 = machine.area;
  const double scale = um2.scale * kMicro;
  const auto storage = [&](int64_t bytes) { return scale * real(bytes) / kKiB * um2.kib_um2; };
  area.parts.emplace_back("scratchpad", storage(machine.scratchpad.size) +
                                            scale * real(machine.scratchpad.banks) * um2.bank_um2);
  area.parts.emplace_back(
      "memory", storage(engines * machine.dma.requests_in_flight * machine.dma.burst_bytes));
  area.parts.emplace_back("sequencer",
                          storage(queues * machine.sequencer.queue_depth * kEntryBytes));
  return area;
}

}  // namespace tilesim
