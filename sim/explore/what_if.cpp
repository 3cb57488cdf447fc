#include "sim/explore/what_if.h"

#include "isa/config/setting_table.h"
#include "sim/explore/sweep/range.h"
#include "sim/runtime/processes.h"

namespace tilesim {
namespace {

struct Resource {
  std::string_view key;
  double factor = 2;
};

constexpr auto kResources = std::to_array<Resource>({{"cores"},
                                                     {"matrix.rows"},
                                                     {"matrix.cols"},
                                                     {"matrix.depthwise_taps"},
                                                     {"matrix.weights_per_cycle"},
                                                     {"matrix.outputs_per_cycle"},
                                                     {"vector.lanes"},
                                                     {"vector.rows_per_step"},
                                                     {"vector.lookups_per_cycle"},
                                                     {"scratchpad.size"},
                                                     {"scratchpad.banks"},
                                                     {"accumulator.size"},
                                                     {"interconnect.bytes_per_cycle"},
                                                     {"cache.size"},
                                                     {"cache.bytes_per_cycle"},
                                                     {"cache.misses_in_flight"},
                                                     {"memory.channels"},
                                                     {"memory.bytes_per_cycle"},
                                                     {"memory.latency", 0.5},
                                                     {"constants.bytes_per_cycle"},
                                                     {"constants.latency", 0.5},
                                                     {"dma.burst_bytes"},
                                                     {"dma.requests_in_flight"},
                                                     {"sequencer.words_per_cycle"},
                                                     {"sequencer.queue_depth"},
                                                     {"params.near_reach"}});

/// A command stream fixes all but the memories and the ports that lead to them.
constexpr auto kEthosuResources = std::to_array<Resource>({{"memory.bytes_per_cycle"},
                                                           {"memory.latency", 0.5},
                                                           {"constants.bytes_per_cycle"},
                                                           {"constants.latency", 0.5},
                                                           {"dma.burst_bytes"},
                                                           {"ethosu.weight_read_ahead"},
                                                           {"ethosu.axi0_reads"},
                                                           {"ethosu.axi0_writes"},
                                                           {"ethosu.axi1_reads"},
                                                           {"ethosu.axi1_writes"},
                                                           {"ethosu.axi1_write_latency", 0.5}});

std::span<const Resource> resources_of(const Program& program) {
  if (program.offload) return kEthosuResources;
  return kResources;
}

bool has_resource(const Settings& machine, std::string_view key) {
  if (key.starts_with("cache.")) return machine.cache.size.has_value();
  return key != (machine.memory.device != nullptr ? "memory.bytes_per_cycle" : "memory.channels");
}

/// It leaves out a setting that is a word such as `unlimited`, or at the end of its range.
std::vector<WhatIf> candidates(const SweepTarget& target) {
  std::vector<WhatIf> all;
  for (const auto& [key, factor] : resources_of(target.session.program())) {
    const Setting& setting = *std::ranges::find(setting_table(), key, &Setting::key);
    // A program cannot use more room or reach than it was built for.
    if (target.session.graph() == nullptr && setting.kind == SettingKind::fit) continue;
    if (!has_resource(target.base, key)) continue;
    Settings changed = target.base;
    if (const DramDevice* device = changed.memory.device) {
      changed.memory.channels = changed.memory.channels.value_or(device->channels);
    }
    const std::string from = setting.get(changed);
    const std::optional<std::string> to = scaled_value(from, factor);
    if (to && *to != from && setting.try_set(changed, *to))
      all.push_back({std::string(key), from, *to});
  }
  return all;
}

}  // namespace

std::vector<WhatIf> rank_resources(const SweepTarget& target, int64_t cycles, size_t processes,
                                   const SweepListener& listener) {
  std::vector<WhatIf> all = candidates(target);
  const CsvFormat format{{"value"}, metrics_up_to(Metric::Kind::cost)};
  const auto work = [&](size_t i) {
    return format.line(evaluate_point(target, std::array{all[i].key + '=' + all[i].to}));
  };
  size_t ended = 0;
  run_in_processes(all.size(), processes, work, [&](size_t i, const ProcessResult& result) {
    const SweepRow row = result.failure.empty()
                             ? format.parse(result.output).value()
                             : SweepRow{.status = fmt::format("{}{}", kCrashed, result.failure)};
    all[i].status = row.status;
    if (row.ok()) {
      all[i].cycles_saved = cycles - row.cycles;
      all[i].area_added_mm2 = row.area_mm2 - target.area_on(target.base);
    }
    listener.on_progress(++ended, all.size(), "resources");
  });
  std::ranges::sort(all, {}, [](const WhatIf& change) {
    return std::tuple(change.status != "ok", -change.cycles_saved, change.area_added_mm2,
                      change.key);
  });
  return all;
}

}  // namespace tilesim
