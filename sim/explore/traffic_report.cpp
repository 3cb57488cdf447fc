#include "sim/explore/traffic_report.h"

#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "sim/observe/report/columns.h"
#include "sim/observe/report/memories.h"

namespace tilesim {
namespace {

int64_t bytes_asked(const TrafficResult& result) {
  int64_t bursts = 0;
  for (const TrafficResult::Stream& stream : result.streams) bursts += stream.bursts;
  return bursts * result.burst_bytes;
}

}  // namespace

std::string traffic_json(const TrafficResult& result, const Settings& machine) {
  nlohmann::ordered_json json = {{"schema", 1}};
  for (const auto& [bursts, last_answer] : result.streams) {
    json["streams"].push_back({{"bursts", bursts}, {"last_answer", last_answer.count}});
  }
  json["cycles"] = result.cycles.count;
  json["bytes"] = bytes_asked(result);
  add_memories(json, result.memories, result.cycles, machine);
  return json.dump(2) + '\n';
}

std::string traffic_table(const TrafficResult& result, std::span<const std::string> streams,
                          const Settings& machine) {
  std::vector<Cells> rows = {{"stream", "bursts", "last answer"}};
  for (size_t i = 0; const auto& [bursts, last_answer] : result.streams) {
    rows.push_back({printable(streams[i++]), with_commas(bursts), with_commas(last_answer.count)});
  }
  return fmt::format(
      "{}\n{} cycles for {} bytes, {:.3g} a cycle\n{}", in_columns(rows, /*left=*/1),
      with_commas(result.cycles.count), with_commas(bytes_asked(result)),
      static_cast<double>(bytes_asked(result)) / static_cast<double>(result.cycles.count),
      memory_lines(result.memories, result.cycles, machine));
}

}  // namespace tilesim
