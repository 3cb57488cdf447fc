#include "sim/explore/run_studies.h"

#include <nlohmann/json.hpp>

#include "sim/explore/text.h"

namespace tilesim {

bool RunStudies::judges_outputs() const {
  return !has_default_numerics(session_.machine()) || !judge_.labels.empty();
}

void RunStudies::follow(const RunResult& result, const Request& request) {
  const int64_t runs = result.report.runs;
  if (!has_default_numerics(session_.machine()) && request.running.values &&
      session_.program().has_values()) {
    const auto on_run = [&](int64_t run) {
      const auto& show = request.listener.on_progress;
      if (show) show(run, runs, "runs with the default numerics");
    };
    judge_.run_reference(
        session_,
        {.options = request.running, .on_run = on_run, .processes = request.batch_processes});
  } else if (!judge_.labels.empty()) {
    judge_.reference = result.outputs;
  }
  quality_ = judge_.judge(session_, result.outputs);
  if (quality_) text_ += quality_text(*quality_, runs);
  if (!request.what_if) return;

  const int64_t cycles = result.report.cycles().count;
  ranking_ = rank_resources({session_.path(), session_, session_.machine(), request.running},
                            cycles, request.what_if_processes, request.listener);
  text_ += what_if_text(ranking_, cycles);
}

// Scripts rely on these keys: add, but never remove or rename.
std::string RunStudies::json(const Report& report) const {
  if (!quality_ && ranking_.empty()) return to_json(report);
  using Json = nlohmann::ordered_json;
  Json json = Json::parse(to_json(report));
  for (const Metric& metric : all_metrics()) {
    const std::optional<double> value = metric.get({.quality = quality_});
    if (!value || metric.kind <= Metric::Kind::cost) continue;
    json["quality"][std::string(metric.name)] =
        metric.whole ? Json(static_cast<int64_t>(*value)) : Json(*value);
  }
  for (const WhatIf& change : ranking_) {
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
