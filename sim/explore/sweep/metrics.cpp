#include "sim/explore/sweep/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "isa/base/text.h"

namespace tilesim {
namespace {

using Kind = Metric::Kind;

template <class Value, Value SweepRow::* kMember>
constexpr Metric cost(std::string_view name) {
  const auto get = [](const SweepRow& row) {
    return row.ok() ? std::optional<double>(row.*kMember) : std::nullopt;
  };
  const auto set = [](SweepRow& row, double value) { row.*kMember = static_cast<Value>(value); };
  return {name, Kind::cost, false, std::is_integral_v<Value>, get, set};
}

template <class Value, Value Quality::* kMember>
constexpr Metric quality(std::string_view name, Kind kind) {
  const auto get = [](const SweepRow& row) {
    return row.ok() && row.quality ? std::optional<double>(*row.quality.*kMember) : std::nullopt;
  };
  const auto set = [](SweepRow& row, double value) {
    Quality changed = row.quality.value_or(Quality());
    changed.*kMember = static_cast<Value>(value);
    row.quality = changed;
  };
  constexpr bool kCountsChanges = std::is_integral_v<Value>;
  return {name, kind, !kCountsChanges, kCountsChanges, get, set};
}

constexpr std::array kMetrics = {
    Metric{"tokens_per_second", Kind::throughput, true, false,
           [](const SweepRow& row) { return row.ok() ? row.tokens_per_second : std::nullopt; },
           [](SweepRow& row, double value) { row.tokens_per_second = value; }},
    cost<int64_t, &SweepRow::cycles>("cycles"),
    cost<double, &SweepRow::latency_ms>("latency_ms"),
    cost<double, &SweepRow::area_mm2>("area_mm2"),
    cost<double, &SweepRow::energy_uj>("energy_uj"),
    quality<int64_t, &Quality::changed_predictions>("changed_predictions", Kind::quality),
    quality<int64_t, &Quality::changed_outputs>("changed_outputs", Kind::quality),
    quality<double, &Quality::snr_db>("snr_db", Kind::quality),
    quality<std::optional<double>, &Quality::top1>("top1_percent", Kind::accuracy),
    quality<std::optional<double>, &Quality::top5>("top5_percent", Kind::accuracy),
};

}  // namespace

std::string Metric::exact(double value) const {
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::string Metric::rounded(double value) const {
  if (whole || (std::isfinite(value) && value >= 1000)) return with_commas(std::llround(value));
  return kind <= Kind::cost ? fmt::format("{:#.4g}", value) : fmt::format("{:.1f}", value);
}

std::span<const Metric> all_metrics() { return kMetrics; }

const Metric& metric_named(std::string_view name) {
  return kMetrics.at(index_of(name, names_of(kMetrics, &Metric::name), "metric"));
}

std::span<const Metric> metrics_up_to(Kind kind, bool counts_tokens) {
  return {kMetrics.begin() + (counts_tokens ? 0 : 1),
          std::ranges::upper_bound(kMetrics, kind, {}, &Metric::kind)};
}

}  // namespace tilesim
