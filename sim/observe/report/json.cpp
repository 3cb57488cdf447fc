// Everything that is written as JSON. Scripts rely on these keys: add, but never remove or rename.

#include <nlohmann/json.hpp>

#include "isa/config/setting_table.h"
#include "sim/observe/report/dump.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kReportSchema = 1;
constexpr int kDumpSchema = 1;

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json unit_figures(const UnitReport& unit) {
  Json stalls;
  for (size_t cause = 0; cause < kStallNames.size(); ++cause) {
    stalls[std::string(kStallNames.at(cause))] = unit.stalled.at(cause).count;
  }
  return {{"busy_cycles", unit.busy.count}, {"stalled_cycles", stalls}};
}

Json overheads(Unit unit, const Overheads& lost) {
  Json json = {{"fill_and_drain", lost.fill_and_drain.count}};
  if (unit == Unit::matrix) {
    json["weight_load"] = lost.weight_load.count;
    json["output_stage"] = lost.output_stage.count;
  } else {
    json["bank_conflicts"] = lost.bank_conflicts.count;
  }
  return json;
}

Json units(const Tally& tally) {
  Json all;
  for (const UnitRow& row : kUnits) {
    const UnitReport& own = tally.unit(row.unit);
    Json json = unit_figures(own);
    if (row.computes) json["overhead_cycles"] = overheads(row.unit, own.overheads);
    all[std::string(row.name)] = std::move(json);
  }
  return all;
}

Json bounds(const LowerBound& bound) {
  Json all = {{"cycles", bound.cycles().count}};
  for (const UnitRow& row : kUnits) {
    if (!row.computes) continue;
    all[std::string(row.unit == Unit::matrix ? "array" : row.name)] = bound.of(row.unit).count;
  }
  all["bandwidth"] = bound.bandwidth().count;
  return all;
}

Json parts(const Estimate& estimate) {
  return {{"matrix", estimate.matrix},
          {"vector", estimate.vector},
          {"scratchpad", estimate.scratchpad},
          {"memory", estimate.memory},
          {"sequencer", estimate.sequencer}};
}

Json figures(const Tally& tally, const Settings& machine) {
  return {{"cycles", tally.cycles().count},
          {"compute_cycles", tally.compute.count},
          {"traffic_cycles", tally.traffic.count},
          {"setup_cycles", tally.setup.count},
          {"instructions", tally.instructions},
          {"macs", tally.macs},
          {"bytes_read", tally.bytes_read},
          {"bytes_written", tally.bytes_written},
          {"utilisation", tally.utilisation(machine)},
          {"lower_bound", bounds(tally.bound)},
          {"limited_by", tally.limit()},
          {"energy_uj", energy_of(tally.events, machine).total()}};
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

Json settings(const Settings& machine) {
  Json all;
  for (const Setting& setting : setting_table()) {
    const std::string text = setting.get(machine);
    all[std::string(setting.key)] = Json::accept(text) ? Json::parse(text) : Json(text);
  }
  return all;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"schema", kReportSchema}};
  json.update(figures(report.total(), report.machine));
  json["latency_ms"] = report.latency_ms();
  json["area_mm2"] = area_of(report.machine).total();
  json["energy_uj_by_part"] = parts(report.energy());
  json["area_mm2_by_part"] = parts(area_of(report.machine));
  json["runs"] = report.runs;
  for (const OpenSize& size : report.open_sizes) json["open_sizes"][size.name] = size.value;
  json["parameter_loads"] = {{"near", report.near_loads}, {"far", report.far_loads}};
  json["limiting_unit"] = name_of(report.limiting_unit());
  for (const auto& [declared, tally] : report.operators) {
    Json row = {{"name", declared.name}, {"op", declared.op}};
    row.update(figures(tally, report.machine));
    row["span_cycles"] = tally.span().count;
    row["units"] = units(tally);
    json["operators"].push_back(std::move(row));
  }
  add_accuracy(json["operators"], report);
  json["units"] = units(report.total());
  for (const UnitRow& row : kUnits) {
    json["units"][std::string(row.name)]["idle_cycles"] = report.idle(row.unit).count;
  }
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
