#include "isa/timing/route.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "isa/timing/dram.h"

namespace tilesim {
namespace {

Rate per_cycle(const Bandwidth& bandwidth, double clock_mhz) {
  if (!bandwidth.gb_per_s) return bandwidth.bytes_per_cycle;
  return {std::max<int64_t>(std::llround(*bandwidth.gb_per_s * 1000 / clock_mhz * Rate::kOne), 1)};
}

Bandwidth bandwidth_of(const Settings::Memory& memory) {
  if (memory.device == nullptr) return memory.bytes_per_cycle;
  return {.gb_per_s = DramLayout(memory).peak_gb_per_s()};
}

/// Leaves only the memory's peak rate.
void make_simple(Settings& machine) {
  Settings::Memory& memory = machine.memory;
  memory.bytes_per_cycle = {per_cycle(bandwidth_of(memory), machine.clock_mhz)};
  memory.duplex &= std::exchange(memory.device, nullptr) == nullptr;
  machine.cache.size.reset();
  machine.interconnect.bytes_per_cycle.reset();
}

}  // namespace

Cycles in_cycles(const Latency& latency, double clock_mhz) {
  if (!latency.ns) return latency.cycles;
  return Cycles(static_cast<int64_t>(std::ceil(*latency.ns * clock_mhz / 1000 - 1e-9)));
}

Route route_for(Access access, const Settings& settings) {
  const Settings::Memory& memory = settings.memory;
  const auto route = [&](bool own_path, const Latency& latency, const Bandwidth& rate) {
    return Route{own_path ? static_cast<size_t>(access) : static_cast<size_t>(Access::read),
                 in_cycles(latency, settings.clock_mhz), per_cycle(rate, settings.clock_mhz)};
  };
  const Bandwidth bandwidth = bandwidth_of(memory);
  if (access == Access::write) {
    return route(memory.duplex && memory.device == nullptr,
                 memory.posted_writes ? Latency() : memory.latency, bandwidth);
  }
  if (access == Access::constant) {
    const Settings::Constants& constants = settings.constants;
    return route(constants.bytes_per_cycle.has_value(), constants.latency.value_or(memory.latency),
                 constants.bytes_per_cycle.value_or(bandwidth));
  }
  return route(true, memory.latency, bandwidth);
}

double peak_bytes_per_cycle(const Settings& settings) {
  std::array<double, kPathCount> paths{};
  for (const Access access : {Access::read, Access::write, Access::constant}) {
    const Route route = route_for(access, settings);
    paths.at(route.path) = route.bytes_per_cycle.per_cycle();
  }
  return paths[0] + paths[1] + paths[2];
}

Settings at_peak_rates(Settings machine) {
  const Settings real = machine;
  make_simple(machine);
  int64_t& rate = machine.memory.bytes_per_cycle.bytes_per_cycle.thousandths;
  if (real.cache.size) {
    rate = real.cache.bytes_per_cycle.thousandths;
    machine.memory.duplex = false;
    machine.constants = {};
  }
  const std::optional<Rate> link = real.interconnect.bytes_per_cycle;
  if (link && link->thousandths * (machine.memory.duplex ? 1 : 2) <= rate) {
    rate = link->thousandths;
    machine.memory.duplex = true;
  }
  return machine;
}

Settings as_one_core_sees(Settings machine, int64_t cores) {
  const Settings real = machine;
  make_simple(machine);
  int64_t& rate = machine.memory.bytes_per_cycle.bytes_per_cycle.thousandths;
  Cycles latency = in_cycles(real.memory.latency, real.clock_mhz);
  if (const DramDevice* device = real.memory.device) {
    rate = rate * 7 / 8;  // refresh, turnaround and conflicts take about the rest
    const int64_t read = device->rcd + device->cl + device->burst_cycles;
    latency +=
        in_cycles({.ns = 1000.0 * static_cast<double>(read) / static_cast<double>(device->mhz)},
                  real.clock_mhz);
  }
  if (const Settings::Cache& cache = real.cache; cache.size) {
    const int64_t own = cache.bytes_per_cycle.thousandths;
    rate = cache.warm ? own : std::min(rate, own);
    latency = cache.latency + (cache.warm ? Cycles() : latency);
  }
  if (const std::optional<Rate> link = real.interconnect.bytes_per_cycle) {
    rate = std::min(rate, link->thousandths);
  }
  machine.memory.latency = {latency};
  rate = std::max<int64_t>(rate / cores, 1);
  if (std::optional<Bandwidth>& own = machine.constants.bytes_per_cycle) {
    own = {{std::max<int64_t>(per_cycle(*own, real.clock_mhz).thousandths / cores, 1)}};
  }
  return machine;
}

}  // namespace tilesim
