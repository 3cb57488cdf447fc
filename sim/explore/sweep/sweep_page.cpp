#include "sim/explore/sweep/sweep_page.h"

#include <nlohmann/json.hpp>

namespace tilesim {
namespace {

using Json = nlohmann::ordered_json;

Json sweep_row(const SweepRow& row) {
  Json json = {{"values", row.values}, {"model", row.model}, {"status", row.status}};
  if (!row.ok()) return json;
  json.update({{"cycles", row.cycles},
               {"latency_ms", row.latency_ms},
               {"area_mm2", row.area_mm2},
               {"energy_uj", row.energy_uj},
               {"pareto", row.pareto},
               {"best", row.best}});
  if (row.tokens_per_second) json["tokens_per_second"] = *row.tokens_per_second;
  if (const std::optional<Quality>& quality = row.quality) {
    if (quality->top1) json["top1"] = *quality->top1;
    if (quality->top5) json["top5"] = *quality->top5;
    json["changed_predictions"] = quality->changed_predictions;
    json["changed_outputs"] = quality->changed_outputs;
    json["snr_db"] = std::isfinite(quality->snr_db) ? Json(quality->snr_db)
                     : quality->snr_db > 0          ? Json("Infinity")
                                                    : Json("-Infinity");
  }
  return json;
}

}  // namespace

std::string sweep_page(const PageHeading& heading, const SweepTable& table) {
  Json rows = Json::array();
  for (const SweepRow& row : table.rows) rows.push_back(sweep_row(row));
  return page_of("sweep.html", heading,
                 {{"keys", table.keys}, {"models", table.models}, {"rows", std::move(rows)}});
}

}  // namespace tilesim
