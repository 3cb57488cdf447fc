#include "sim/observe/report/memories.h"

#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "isa/timing/dram.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

int64_t bytes_moved(const DramStats& dram, const Settings& machine) {
  return dram.bursts() * machine.memory.device->burst_bytes;
}

double gb_per_s(const DramStats& dram, Cycles cycles, const Settings& machine) {
  return static_cast<double>(bytes_moved(dram, machine)) / (milliseconds(cycles, machine) * 1e6);
}

}  // namespace

void add_memories(nlohmann::ordered_json& json, const MemoryStats& stats, Cycles cycles,
                  const Settings& machine) {
  if (const std::optional<CacheStats>& cache = stats.cache) {
    json["cache"] = {{"hits", cache->hits},
                     {"misses", cache->misses},
                     {"fills", cache->fills},
                     {"write_backs", cache->write_backs}};
  }
  if (const std::optional<DramStats>& dram = stats.dram) {
    json["dram"] = {{"read_bursts", dram->reads},
                    {"write_bursts", dram->writes},
                    {"row_hits", dram->row_hits()},
                    {"row_misses", dram->row_misses},
                    {"row_conflicts", dram->row_conflicts},
                    {"activates", dram->activates},
                    {"refreshes", dram->refreshes},
                    {"bytes", bytes_moved(*dram, machine)},
                    {"gb_per_s", gb_per_s(*dram, cycles, machine)},
                    {"peak_gb_per_s", DramLayout(machine.memory).peak_gb_per_s()}};
  }
}

std::string memory_lines(const MemoryStats& stats, Cycles cycles, const Settings& machine) {
  std::string text;
  if (const std::optional<CacheStats>& cache = stats.cache) {
    text +=
        fmt::format("cache lines: hits {}; misses {}; written back {}\n", with_commas(cache->hits),
                    with_commas(cache->misses), with_commas(cache->write_backs));
  }
  if (const std::optional<DramStats>& dram = stats.dram) {
    const DramLayout layout(machine.memory);
    text += fmt::format(
        "dram: {} with {}, at {:.3g} of its {:.3g} GB/s\n"
        "dram bursts: row hits {}; misses {}; conflicts {}\n",
        layout.device.name, counted(layout.channels, "channel"), gb_per_s(*dram, cycles, machine),
        layout.peak_gb_per_s(), with_commas(dram->row_hits()), with_commas(dram->row_misses),
        with_commas(dram->row_conflicts));
  }
  return text;
}

}  // namespace tilesim
