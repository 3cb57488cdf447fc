#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/io/output_files.h"
#include "sim/observe/report/columns.h"
#include "sim/observe/report/memories.h"
#include "sim/runtime/traffic.h"

namespace tilesim::cli {
namespace {

int64_t bytes_asked(const TrafficResult& result) {
  int64_t bursts = 0;
  for (const TrafficResult::Stream& stream : result.streams) bursts += stream.bursts;
  return bursts * result.burst_bytes;
}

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

}  // namespace

void traffic(const Arguments& arguments) {
  const Settings machine = arguments.machine.applied_to();
  std::vector<TrafficStream> streams;
  streams.reserve(arguments.streams.size());
  for (const std::string& text : arguments.streams) {
    streams.push_back(with_context(fmt::format("--stream {}", printable(text)),
                                   [&] { return parse_stream(text); }));
  }
  const TrafficResult result = run_traffic(streams, machine);
  if (arguments.json == "-") return print(traffic_json(result, machine));
  if (arguments.json) {
    OutputFiles files(arguments.machine.files());
    files.add(*arguments.json, bytes_of(traffic_json(result, machine)), result::kTraffic);
    files.commit();
  }
  print(traffic_table(result, arguments.streams, machine));
}

}  // namespace tilesim::cli
