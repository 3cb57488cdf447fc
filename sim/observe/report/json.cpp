// Everything that is written as JSON. Scripts rely on these keys: add, but never remove or rename.

#include <nlohmann/json.hpp>

#include "isa/config/setting_table.h"
#include "isa/ethosu/npu.h"
#include "sim/observe/report/dump.h"
#include "sim/observe/report/memories.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kReportSchema = 1;
constexpr int kDumpSchema = 1;

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json unit_figures(const UnitReport& unit, const UnitInfo& row, const UnitTable& table) {
  Json json = {{"busy_cycles", unit.busy.count}};
  for (const auto& [stall, name] : table.stalls()) {
    json["stalled_cycles"][name] = unit.stalled.at(index_of(stall)).count;
  }
  if (!row.datapath) return json;
  for (const auto& [key, member] : row.datapath->overheads) {
    json["overhead_cycles"][std::string(key)] = (unit.overheads.*member).count;
  }
  return json;
}

Json units(const OperatorStats& stats, const UnitTable& table) {
  Json all;
  for (const UnitInfo& row : table) {
    all[std::string(row.name)] = unit_figures(stats.unit(row.unit), row, table);
  }
  return all;
}

/// The same, with the rest of a run's cycles.
Json units_in_run(const OperatorStats& stats, const Report& report) {
  Json all = units(stats, report.units);
  for (const Cycles run = report.cycles(); const UnitInfo& row : report.units) {
    all[std::string(row.name)]["idle_cycles"] = stats.unit(row.unit).idle_in(run).count;
  }
  return all;
}

Json bounds(const LowerBound& bound, const UnitTable& table) {
  Json all = {{"cycles", bound.cycles().count}};
  for (const UnitInfo& row : table) {
    if (row.datapath) all[std::string(row.datapath->bound_key)] = bound.of(row.unit).count;
  }
  all["bandwidth"] = bound.bandwidth().count;
  return all;
}

Json parts(const Estimate& estimate) {
  Json all;
  for (const auto& [name, value] : estimate.parts) all[std::string(name)] = value;
  return all;
}

Json counts(const OperatorStats& stats) {
  return {{"cycles", stats.cycles().count},        {"compute_cycles", stats.compute.count},
          {"traffic_cycles", stats.traffic.count}, {"setup_cycles", stats.setup.count},
          {"instructions", stats.instructions},    {"macs", stats.macs},
          {"bytes_read", stats.bytes_read},        {"bytes_written", stats.bytes_written}};
}

Json figures(const OperatorStats& stats, const Report& report) {
  Json all = counts(stats);
  all.update({{"utilisation", stats.utilisation(report.units, report.machine)},
              {"lower_bound", bounds(stats.bound, report.units)},
              {"limited_by", stats.limit(report.units)},
              {"energy_uj", report.energy(stats).total()}});
  return all;
}

Json groups(const Report& report) {
  Json all = Json::array();
  for (const GroupDecl& group : report.groups) {
    const OperatorStats sum = report.total(group);
    all.push_back({{"first_operator", group.first},
                   {"last_operator", group.last},
                   {"cycles", sum.cycles().count},
                   {"bytes_moved", sum.bytes_read + sum.bytes_written},
                   {"least_bytes", group.least_bytes},
                   {"scratchpad_bytes", group.scratchpad_bytes},
                   {"memory_bytes", group.memory_bytes}});
  }
  return all;
}

void add_accuracy(Json& operators, const Report& report) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  for (size_t i = 0; i < report.accuracy.size(); ++i) {
    if (const std::optional<Accuracy>& row = report.accuracy[i]) {
      operators[i]["accuracy"] = {{"elements", row->elements},
                                  {"saturated", row->saturated},
                                  {"max_error_steps", or_null(row->max_error_steps)},
                                  {"snr_db", or_null(row->snr_db)}};
    }
  }
}

void add_ethosu(Json& json, const Report& report) {
  for (size_t port = 0; const auto& [read, written] : report.beats) {
    json["beats"][fmt::format("axi{}", port++)] = {{"read", read}, {"written", written}};
  }
  Json& rows = json["cpu_operators"] = Json::array();
  for (const Report& call : report.cpu_calls) {
    for (const auto& [declared, stats] : call.operators) {
      rows.push_back(
          {{"name", declared.name}, {"op", declared.op}, {"cycles", stats.cycles().count}});
    }
  }
}

Json settings(const Settings& machine) {
  Json all;
  for (const Setting& setting : setting_table()) {
    const std::string text = setting.get(machine);
    all[std::string(setting.key)] = Json::accept(text) ? Json::parse(text) : Json(text);
  }
  return all;
}

void add_tokens(Json& json, const TokenFigures& figures, const Settings& machine) {
  json["tokens_per_second"] = figures.tokens_per_second(machine);
  if (const std::optional<Cycles> first = figures.time_to_first_token()) {
    json["time_to_first_token_ms"] = milliseconds(*first, machine);
  }
  json["weight_bytes"] = figures.weight_bytes;
  json["cache_bytes"] = figures.cache_bytes;
  for (const auto& [tokens, context, cycles] : figures.steps) {
    json["token_steps"].push_back(
        {{"tokens", tokens}, {"context", context}, {"cycles", cycles.count}});
  }
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"schema", kReportSchema}};
  json.update(figures(report.total(), report));  // a report is recognised by its first two keys
  json["core"] = report.npu ? ethosu::npu_of(*report.npu).name() : "tilesim";
  json["latency_ms"] = report.latency_ms();
  json["area_mm2"] = report.area().total();
  json["energy_uj_by_part"] = parts(report.energy());
  json["area_mm2_by_part"] = parts(report.area());
  json["peak_scratchpad_bytes"] = report.peak_scratchpad_bytes;
  json["peak_memory_bytes"] = report.peak_memory_bytes;
  json["runs"] = report.runs;
  if (report.steps > 1) json["steps"] = report.steps;
  if (report.tokens) add_tokens(json, *report.tokens, report.machine);
  for (const OpenSize& size : report.open_sizes) json["open_sizes"][size.name] = size.value;
  if (!report.cut.is_whole()) json["part"] = {{"from", report.cut.from}, {"to", report.cut.to}};
  json["parameter_loads"] = {{"near", report.near_loads}, {"far", report.far_loads}};
  json["limiting_unit"] = report.limiting_unit().name;
  for (const auto& [declared, stats] : report.operators) {
    Json row = {{"name", declared.name}, {"op", declared.op}};
    row.update(figures(stats, report));
    row["span_cycles"] = stats.span().count;
    for (const Cycles own : stats.cycles_by_core) row["cycles_by_core"].push_back(own.count);
    row["units"] = units(stats, report.units);
    json["operators"].push_back(std::move(row));
  }
  add_accuracy(json["operators"], report);
  json["groups"] = groups(report);
  if (report.npu) add_ethosu(json, report);
  json["units"] = units_in_run(report.total(), report);
  for (const OperatorStats& core : report.cores) {
    json["cores"].emplace_back(counts(core))["units"] = units_in_run(core, report);
  }
  add_memories(json, report.memories, report.cycles(), report.machine);
  json["settings"] = settings(report.machine);
  return text_of(json);
}

std::string dump_index(const Program& program) {
  Json json = {{"schema", kDumpSchema}, {"tensors", Json::array()}};
  for (const TensorDecl* tensor : dumped_declarations(program)) {
    const TensorDecl& declared = *tensor;
    const auto& [element, shape, quantization] = declared.type;
    Json producer;
    if (declared.producer) {
      const auto& [name, op] = program.operators[*declared.producer];
      producer = {{"index", *declared.producer}, {"name", name}, {"op", op}};
    }
    Json encoding;
    if (!quantization.scales.empty()) {
      encoding = {{"scales", quantization.scales},
                  {"zero_points", quantization.zero_points},
                  {"axis", quantization.axis}};
    }
    json["tensors"].push_back({{"file", dump_file_name(declared.id)},
                               {"name", declared.name},
                               {"type", name_of(element)},
                               {"shape", std::vector(shape.begin(), shape.end())},
                               {"operator", producer},
                               {"quantization", encoding}});
  }
  return text_of(json);
}

std::set<std::string> files_in_dump_index(std::string_view index) {
  std::set<std::string> names;
  try {
    const Json json = Json::parse(index);
    for (const Json& tensor : json.at("tensors")) names.insert(tensor.at("file"));
  } catch (const Json::exception&) {
    return {};
  }
  return names;
}

}  // namespace tilesim
