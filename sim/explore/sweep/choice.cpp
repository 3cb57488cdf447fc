#include "sim/explore/sweep/choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// In the order of `trade_offs`, whatever beats a row comes before it. So a row is beaten if an
/// earlier one is as good in the last two, and only the best such pairs need be kept.
void mark_front(std::vector<SweepRow*>& rows) {
  std::ranges::sort(rows, {}, [](const SweepRow* row) { return trade_offs(*row); });
  std::map<double, double> least_loss;  // by area, and falling with it
  const SweepRow* before = nullptr;
  for (SweepRow* row : rows) {
    const auto [latency, area, loss] = trade_offs(*row);
    const auto larger = least_loss.upper_bound(area);
    row->pareto = before != nullptr && trade_offs(*before) == trade_offs(*row)
                      ? before->pareto
                      : larger == least_loss.begin() || std::prev(larger)->second > loss;
    before = row;
    if (!row->pareto) continue;
    auto beaten = larger;
    while (beaten != least_loss.end() && beaten->second >= loss) beaten = least_loss.erase(beaten);
    least_loss[area] = loss;
  }
}

FigureLimit read_limit(std::string_view text, std::span<const std::string> models) {
  const size_t equals = text.rfind('=');
  const auto bound = parse_real<double>(text.substr(equals + 1));
  if (equals == std::string_view::npos || !bound || !std::isfinite(*bound)) {
    throw InputError("accepted: [MODEL:]FIGURE=NUMBER, such as latency_ms=2");
  }
  const std::string_view place = text.substr(0, equals);
  const size_t colon = place.rfind(':');
  FigureLimit limit{&metric_named(place.substr(colon + 1)), *bound};
  if (colon != std::string_view::npos) {
    limit.model =
        models[index_of(place.substr(0, colon), names_of(models, std::identity()), "model")];
  }
  return limit;
}

/// As a share of the bound. It is positive if the limit is missed.
double excess(const FigureLimit& limit, double value) {
  const double beyond = limit.metric->more_is_better ? limit.bound - value : value - limit.bound;
  return limit.bound == 0 ? beyond : beyond / std::abs(limit.bound);
}

std::vector<Miss> misses_of(std::span<const SweepRow> rows, const Goal& goal) {
  std::vector<Miss> misses;
  for (const FigureLimit& limit : goal.limits) {
    for (const SweepRow& row : rows) {
      if (limit.model.value_or(row.model) != row.model) continue;
      const std::optional<double> value = limit.metric->get(row);
      if (!value) {
        throw InputError("{}: {} is limited, but is not known for this program",
                         printable(row.model), limit.metric->name);
      }
      if (excess(limit, *value) > 0) misses.push_back({limit, row.model, *value});
    }
  }
  return misses;
}

double total(std::span<const SweepRow> rows, const Metric& metric) {
  double sum = 0;
  for (const SweepRow& row : rows) sum += metric.get(row).value_or(0);
  return sum;
}

}  // namespace

std::array<double, 3> trade_offs(const SweepRow& row) {
  return {row.latency_ms, row.area_mm2,
          row.quality ? -row.quality->top1.value_or(row.quality->snr_db) : 0};
}

void mark_front(SweepTable& table) {
  std::map<std::vector<std::string_view>, std::vector<SweepRow*>> rivals;
  for (SweepRow& row : table.rows) {
    std::vector<std::string_view> workload = {row.model};
    for (size_t i = 0; i < table.keys.size(); ++i) {
      if (is_of_workload(table.keys[i])) workload.emplace_back(row.values[i]);
    }
    if (row.ok()) rivals[workload].push_back(&row);
  }
  for (auto& [workload, rows] : rivals) mark_front(rows);
}

Goal::Goal(std::span<const std::string> limit_texts, const std::optional<std::string>& cost,
           std::span<const std::string> models) {
  for (const std::string& text : limit_texts) {
    limits.push_back(with_context(fmt::format("--limit {}", printable(text)),
                                  [&] { return read_limit(text, models); }));
  }
  const auto limited = [&](std::string_view name) {
    return std::ranges::count(limits, &metric_named(name), &FigureLimit::metric) > 0;
  };
  const bool fastest = limited("area_mm2") && !limited("latency_ms") && !limited("cycles");
  const std::span<const Metric> costs = metrics_up_to(Metric::Kind::cost);
  least = &costs[index_of(cost.value_or(fastest ? "latency_ms" : "area_mm2"),
                          names_of(costs, &Metric::name), "metric to minimize")];
}

Metric::Kind Goal::needs() const {
  Metric::Kind most = Metric::Kind::cost;
  for (const FigureLimit& limit : limits) most = std::max(most, limit.metric->kind);
  return most;
}

std::optional<Choice> choose(SweepTable& table, const Goal& goal) {
  const size_t models = table.models.size();
  const auto rows_of = [&](size_t point) {
    return std::span(table.rows).subspan(point * models, models);
  };
  const Metric& area = metric_named("area_mm2");
  const Metric& latency = metric_named("latency_ms");
  const Metric& energy = metric_named("energy_uj");

  std::optional<Choice> best;
  std::array<double, 5> best_rank{};
  for (size_t point = 0; point < table.rows.size() / models; ++point) {
    const std::span<const SweepRow> rows = rows_of(point);
    if (!std::ranges::all_of(rows, &SweepRow::ok)) continue;
    Choice choice{point, misses_of(rows, goal)};
    double worst = 0;
    for (const Miss& miss : choice.misses) worst = std::max(worst, excess(miss.limit, miss.value));
    const std::array rank = {worst, total(rows, *goal.least), total(rows, area),
                             total(rows, latency), total(rows, energy)};
    if (best && rank >= best_rank) continue;
    best = std::move(choice);
    best_rank = rank;
  }
  if (best && best->misses.empty()) {
    for (SweepRow& row : rows_of(best->point)) row.best = true;
  }
  return best;
}

}  // namespace tilesim
