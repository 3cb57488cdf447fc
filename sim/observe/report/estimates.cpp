#include "sim/observe/report/estimates.h"

#include <cmath>

#include "isa/timing/dram.h"
#include "isa/timing/route.h"

namespace tilesim {
namespace {

constexpr double kMicro = 1e-6;  // from pJ to uJ, and from um2 to mm2
constexpr double kKiB = 1024;

double real(int64_t count) { return static_cast<double>(count); }

/// Most of an access goes on wires, which are as long as the memory's side.
double sram_uj(int64_t bytes, int64_t size, const Settings::Energy& pj) {
  return pj.scale * kMicro * real(bytes) * pj.scratchpad_pj * std::sqrt(real(size) / (128 * kKiB));
}

/// Each command's current above that of standby, for as long as the command lasts.
double dram_uj(const DramStats& done, double microseconds, const DramLayout& layout) {
  const DramDevice& device = layout.device;
  const auto& [volts, chips, idd0, idd2n, idd3n, idd4r, idd4w, idd5] = device.supply;
  const double ma_cycles =
      real(done.activates) *
          ((idd0 - idd3n) * real(device.ras) + (idd0 - idd2n) * real(device.rp)) +
      (real(done.reads) * (idd4r - idd3n) + real(done.writes) * (idd4w - idd3n)) *
          real(device.burst_cycles) +
      real(done.refreshes) * (idd5 - idd3n) * real(device.rfc);
  const double standby = idd3n * microseconds * real(layout.channels);
  return volts * chips * (ma_cycles / real(device.mhz) + standby) / 1000;
}

/// The parts of the chip that no unit describes, in um2.
struct Floorplan {
  const Settings& machine;
  const Settings::Area& um2 = machine.area;

  [[nodiscard]] double sram(double bytes) const { return bytes / kKiB * um2.kib_um2; }
  [[nodiscard]] double registers(double bytes) const { return bytes * 8 * um2.register_um2; }

  [[nodiscard]] double scratchpad() const {
    const auto& [size, alignment, banks, section_size, accumulator_size] = machine.scratchpad;
    return sram(real(size)) + real(banks) * (um2.bank_um2 + registers(real(alignment)));
  }

  [[nodiscard]] double sequencer(int64_t queues) const {
    constexpr int64_t kEntryBytes = 192;  // the longest instruction and a parameter block, about
    const double offset_bits = std::log2(real(2 * machine.params.near_reach + 1));
    return sram(real(queues * machine.sequencer.queue_depth * kEntryBytes)) +
           registers(real(4 * machine.sequencer.words_per_cycle)) +
           um2.adder_um2 * offset_bits / 32;
  }

  [[nodiscard]] double dma(int64_t engines) const {
    constexpr int64_t kTableEntries = 256;
    return sram(real(engines * machine.dma.requests_in_flight * machine.dma.burst_bytes)) +
           (machine.constants.compressed ? sram(kTableEntries) + um2.multiplier_um2 : 0);
  }

  [[nodiscard]] double phy() const {
    return peak_bytes_per_cycle(machine) * machine.clock_mhz / 1000 * um2.phy_um2;
  }

  /// A stage of registers for each core and direction. No core sends more than a burst a cycle.
  [[nodiscard]] double interconnect() const {
    const std::optional<Rate> limit = machine.interconnect.bytes_per_cycle;
    const double width = limit ? limit->per_cycle() : real(machine.cores * machine.dma.burst_bytes);
    return registers(2 * width * real(machine.cores));
  }

  [[nodiscard]] double cache() const {
    constexpr int64_t kTagBytes = 4;
    const Settings::Cache& own = machine.cache;
    const int64_t lines = own.size.value() / own.line_bytes + own.misses_in_flight;
    return sram(real(lines * (own.line_bytes + kTagBytes))) + real(own.ways) * um2.adder_um2 +
           own.bytes_per_cycle.per_cycle() / 32 * um2.bank_um2;
  }
};

}  // namespace

Events& Events::operator+=(const Events& other) {
  for (size_t unit = 0; unit < kMaxUnits; ++unit) activity.at(unit) += other.activity.at(unit);
  scratchpad_bytes += other.scratchpad_bytes;
  memory_bytes += other.memory_bytes;
  words_fetched += other.words_fetched;
  shared.memory_uj += other.shared.memory_uj;
  shared.cache_uj += other.shared.cache_uj;
  return *this;
}

double Estimate::total() const {
  double sum = 0;
  for (const auto& [name, value] : parts) sum += value;
  return sum;
}

MemoryEnergy energy_of(const MemoryStats& stats, int64_t bytes, Cycles cycles,
                       const Settings& machine) {
  MemoryEnergy energy;
  if (const std::optional<CacheStats>& cache = stats.cache) {
    const int64_t exchanged = (cache->fills + cache->write_backs) * machine.cache.line_bytes;
    energy.cache_uj = sram_uj(bytes + exchanged, machine.cache.size.value(), machine.energy);
    bytes = exchanged;
  }
  energy.memory_uj = stats.dram ? dram_uj(*stats.dram, real(cycles.count) / machine.clock_mhz,
                                          DramLayout(machine.memory))
                                : kMicro * real(bytes) * machine.energy.memory_pj;
  return energy;
}

Estimate energy_of(const Events& events, Cycles cycles, const UnitTable& units,
                   const Settings& machine) {
  Estimate energy;
  auto& parts = energy.parts;
  for (const UnitInfo& row : units) {
    if (row.datapath)
      parts.emplace_back(row.name, row.datapath->energy_uj(events.of(row.unit), machine));
  }
  const Settings::Energy& pj = machine.energy;
  const bool is_simple = machine.memory.device == nullptr && !machine.cache.size;
  const MemoryEnergy memories =
      is_simple ? energy_of({}, events.memory_bytes, cycles, machine) : events.shared;
  parts.emplace_back("scratchpad", sram_uj(events.scratchpad_bytes, machine.scratchpad.size, pj));
  if (machine.cache.size) parts.emplace_back("cache", memories.cache_uj);
  parts.emplace_back("memory", memories.memory_uj);
  parts.emplace_back("sequencer", pj.scale * kMicro * real(events.words_fetched) * pj.fetch_pj);
  const double milliwatts = pj.scale * pj.leakage_mw_per_mm2 * area_of(units, machine).total();
  parts.emplace_back("leakage", milliwatts * real(cycles.count) / (machine.clock_mhz * 1000));
  return energy;
}

Estimate area_of(const UnitTable& units, const Settings& machine) {
  const double cores = real(machine.cores);
  Estimate area;
  const auto add = [&](std::string_view name, double um2) {
    area.parts.emplace_back(name, machine.area.scale * kMicro * um2);
  };
  int64_t queues = 0;
  int64_t engines = 0;
  for (const UnitInfo& row : units) {
    if (row.datapath) area.parts.emplace_back(row.name, cores * row.datapath->area_mm2(machine));
    if (row.role != UnitRole::parameters) ++queues;
    if (row.role == UnitRole::load || row.role == UnitRole::store) ++engines;
  }
  const Floorplan plan{machine};
  add("scratchpad", cores * plan.scratchpad());
  if (const std::optional<int64_t> size = machine.scratchpad.accumulator_size) {
    add("accumulator", cores * (plan.sram(real(*size)) + machine.area.bank_um2));
  }
  if (machine.cache.size) add("cache", plan.cache());
  add("memory", cores * plan.dma(engines) + plan.phy());
  add("sequencer", cores * plan.sequencer(queues));
  add("interconnect", plan.interconnect());
  return area;
}

}  // namespace tilesim
