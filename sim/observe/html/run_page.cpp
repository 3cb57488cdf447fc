// The data of a run's page, for the scripts in assets/. No one else reads it, so it may change
// freely.

#include "sim/observe/html/run_page.h"

#include <nlohmann/json.hpp>
#include <set>

#include "isa/ethosu/npu.h"
#include "sim/observe/debug/instruction_names.h"
#include "sim/observe/html/document.h"

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;
using Recording = RunRecorder::Recording;

constexpr size_t kMostListed = 8000;
constexpr size_t kLongestLine = 200;

Json report_data(const Report& report, const std::string& text) {
  Json json = Json::parse(text);
  for (size_t i = 0; i < report.operators.size(); ++i) {
    Json& row = json["operators"][i];
    for (Json& unit : row["units"]) unit.erase("stalled_cycles");
    row["end"] = report.operators[i].stats.end.count;
  }
  return json;
}

Json unit_rows(const UnitTable& units) {
  Json rows = Json::array();
  for (const UnitInfo& row : units) {
    const std::string_view role = kUnitRoleNames.at(static_cast<size_t>(row.role));
    rows.push_back({{"key", row.name}, {"title", row.title}, {"role", role}});
  }
  return rows;
}

/// By their numbers.
Json stall_names(const UnitTable& units) {
  Json names;
  for (const auto& [stall, name] : units.stalls()) names[index_of(stall)] = name;
  return names;
}

/// The peaks of the roofline, with what they are made of.
Json roofs(const Report& report) {
  const Settings machine = at_peak_rates(report.machine);
  Json peaks = {{"bytes", peak_bytes_per_cycle(machine)},
                {"memory", route_for(Access::read, machine).bytes_per_cycle.per_cycle()}};
  if (report.npu) {
    const ethosu::Npu& npu = ethosu::npu_of(*report.npu);
    peaks["array"] = npu.cores * npu.macs;
    return peaks;
  }
  const Settings::Matrix& matrix = machine.matrix;
  peaks.update(
      {{"rows", matrix.rows},
       {"cols", matrix.cols},
       {"array", machine.cores * matrix.rows * matrix.cols},
       {"depthwise", matrix.depthwise ? machine.cores * matrix.depthwise_taps * matrix.cols : 0}});
  return peaks;
}

using ByKey = decltype(Recording::by_key);

/// Of all cores together.
ByKey executions_of(const PerCore<RunRecorder>& recorders) {
  ByKey all;
  for (const RunRecorder& core : recorders.all()) {
    for (const auto& [key, own] : core.recording().by_key) {
      const auto [sum, is_new] = all.emplace(key, own);
      if (is_new) continue;
      sum->second.count += own.count;
      sum->second.cycles.busy += own.cycles.busy;
      sum->second.cycles.stalled += own.cycles.stalled;
    }
  }
  return all;
}

/// If there are too many to list, each operator in turn gives its costliest.
std::set<int64_t> listed_keys(const Program& program, const ByKey& by_key) {
  std::vector<std::vector<std::pair<int64_t, int64_t>>> by_operator(program.operators.size());
  for (const auto& [key, executions] : by_key) {
    const auto [busy, stalled] = executions.cycles;
    by_operator[executions.owner].emplace_back(-busy - stalled, key);
  }
  std::vector<std::pair<size_t, int64_t>> ranked;
  for (auto& keys : by_operator) {
    std::ranges::sort(keys);
    for (size_t rank = 0; rank < keys.size(); ++rank) ranked.emplace_back(rank, keys[rank].second);
  }
  std::ranges::sort(ranked);
  std::set<int64_t> listed;
  for (size_t i = 0; i < std::min(ranked.size(), kMostListed); ++i) listed.insert(ranked[i].second);
  return listed;
}

/// [word, operator, source line, unit, executions, busy, stalled, key, text]
Json instructions(const Program& program, const UnitTable& units, const ByKey& by_key) {
  Json rows = Json::array();
  for (const int64_t key : listed_keys(program, by_key)) {
    const auto& [word, operation, owner, count, unit, cycles] = by_key.at(key);
    rows.push_back({word, owner, program.line_at.at(word), units[unit].name, count, cycles.busy,
                    cycles.stalled, key, listed_text(program, word, operation)});
  }
  return rows;
}

/// For each unit, five numbers a slice: the gap before it, its length, its key, its operator, and
/// 0 or one more than its cause of stalling.
Json slices(const UnitTable& units, const Recording& recording) {
  std::vector<std::vector<int64_t>> tracks(units.size());
  PerUnit<Cycles> ends;
  for (const auto& [slice, key, owner] : recording.slices) {
    const Cycles gap = slice.begin - std::exchange(ends.at(index_of(slice.unit)), slice.end);
    std::vector<int64_t>& track = tracks.at(index_of(slice.unit));
    track.insert(track.end(), {gap.count, slice.length().count, key, static_cast<int64_t>(owner),
                               slice.stall ? static_cast<int64_t>(*slice.stall) + 1 : 0});
  }
  return tracks;
}

/// For the part of the run without slices: each unit's busy and stalled thousandths of each bin.
Json bins(const UnitTable& units, const Recording& recording) {
  if (recording.complete_until == kNever) return nullptr;
  const auto share = [&](int64_t cycles) { return ceil_div(cycles * 1000, recording.bin_cycles); };
  std::vector<std::vector<int64_t>> tracks(units.size());
  for (const auto& bin : recording.bins) {
    for (size_t unit = 0; unit < units.size(); ++unit) {
      tracks.at(unit).push_back(share(bin.at(unit).busy));
      tracks.at(unit).push_back(share(bin.at(unit).stalled));
    }
  }
  return {{"from", recording.complete_until.count},
          {"cycles", recording.bin_cycles},
          {"tracks", tracks}};
}

/// [cycle, bytes of each kind...]
Json occupancy(const Recording& recording) {
  Json samples = Json::array();
  for (const auto& [from, bytes] : recording.occupancy) {
    samples.push_back({from.count, bytes[0], bytes[1], bytes[2]});
  }
  return {{"grain", recording.occupancy_grain}, {"samples", samples}};
}

/// [text], or for a line that has run, [text, executions, compute, traffic, setup, stalled, the
/// cause of that, bank conflicts]
Json source_lines(std::string_view text, const LineProfile& profile) {
  Json lines = Json::array();
  for (const std::string_view line : lines_of(text))
    lines.push_back({line.substr(0, kLongestLine)});
  if (lines.back()[0].get_ref<std::string&>().empty()) lines.erase(lines.size() - 1);
  for (const LineProfile::Row& row : profile.rows()) {
    const OperatorStats& stats = row.stats;
    Json& line = lines.at(row.line - 1);
    line = {line[0],           stats.instructions, stats.compute.count, stats.traffic.count,
            stats.setup.count, row.stalled.count,  row.waits_for,       row.bank_conflicts.count};
  }
  return lines;
}

}  // namespace

RunPage::RunPage(const Program& program, const Settings& machine) : program_(program) {
  while (recorders_.all().size() < program.cores) recorders_.add(program);
  if (program.text && lines_of(*program.text).size() <= kMostListed)
    lines_.emplace(program, machine);
}

void RunPage::add_inspectors(std::vector<Inspector*>& inspectors) {
  inspectors.push_back(&recorders_);
  if (lines_) inspectors.push_back(&*lines_);
}

std::string RunPage::text(const PageHeading& heading, const Report& report, const std::string& json,
                          int64_t steps) const {
  Json cores = Json::array();
  for (const RunRecorder& core : recorders_.all()) {
    cores.push_back({{"slices", slices(report.units, core.recording())},
                     {"bins", bins(report.units, core.recording())},
                     {"occupancy", occupancy(core.recording())}});
  }
  return page_of("run.html", heading,
                 {{"report", report_data(report, json)},
                  {"steps", steps},
                  {"roofs", roofs(report)},
                  {"scratchpad_bytes", report.machine.scratchpad.addressable()},
                  {"units", unit_rows(report.units)},
                  {"stall_names", stall_names(report.units)},
                  {"instructions", instructions(program_, report.units, executions_of(recorders_))},
                  {"source", lines_ ? source_lines(*program_.text, *lines_) : Json::array()},
                  {"cores", cores}});
}

}  // namespace tilesim
