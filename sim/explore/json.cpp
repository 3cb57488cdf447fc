// Scripts rely on these keys: add, but never remove or rename.

#include "sim/explore/json.h"

#include <nlohmann/json.hpp>

namespace tilesim {

std::string with_studies(std::string report, const std::optional<Quality>& quality,
                         std::span<const WhatIf> ranking) {
  if (!quality && ranking.empty()) return report;
  using Json = nlohmann::ordered_json;
  Json json = Json::parse(report);
  for (const Metric& metric : all_metrics()) {
    const std::optional<double> value = metric.get({.quality = quality});
    if (!value || metric.kind <= Metric::Kind::cost) continue;
    json["quality"][std::string(metric.name)] =
        metric.whole ? Json(static_cast<int64_t>(*value)) : Json(*value);
  }
  for (const WhatIf& change : ranking) {
    json["what_if"].push_back({{"setting", change.key},
                               {"from", change.from},
                               {"to", change.to},
                               {"status", change.status},
                               {"cycles_saved", change.cycles_saved},
                               {"area_added_mm2", change.area_added_mm2}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tilesim
