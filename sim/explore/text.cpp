#include "sim/explore/text.h"

#include <cmath>
#include <map>

#include "isa/base/text.h"
#include "sim/observe/report/columns.h"

namespace tilesim {
namespace {

using Rows = std::vector<const SweepRow*>;

constexpr size_t kMostShownInFull = 32;
constexpr size_t kMostFailuresShown = 3;

std::string columns(std::span<const Cells> rows) {
  return in_columns(rows, /*left=*/1, /*trailing=*/1);
}

std::vector<std::string> changes_of(const SweepTable& table, const SweepRow& row) {
  std::vector<std::string> changes;
  changes.reserve(table.keys.size());
  for (size_t i = 0; i < table.keys.size(); ++i)
    changes.push_back(table.keys[i] + '=' + row.values[i]);
  return changes;
}

Cells heading(Cells cells, std::span<const Metric> metrics) {
  for (const Metric& metric : metrics) cells.emplace_back(metric.name);
  cells.emplace_back();
  return cells;
}

Cells cells_of(Cells cells, const SweepRow& row, std::span<const Metric> metrics) {
  for (const Metric& metric : metrics) {
    const std::optional<double> value = metric.get(row);
    cells.push_back(value ? metric.rounded(*value) : "-");
  }
  cells.emplace_back();
  return cells;
}

std::string all_rows(const SweepTable& table, const Rows& rows, std::span<const Metric> metrics) {
  std::vector<Cells> lines = {heading(table.keys, metrics)};
  for (const SweepRow* row : rows) {
    lines.push_back(cells_of(row->values, *row, metrics));
    if (row->pareto) lines.back().back() = "*";
  }
  return "* marks the Pareto front\n" + columns(lines);
}

std::string front_rows(const SweepTable& table, const Rows& rows, std::span<const Metric> metrics) {
  std::map<std::array<double, 3>, Rows, std::greater<>> slowest_first;
  for (const SweepRow* row : rows) {
    if (row->pareto) slowest_first[trade_offs(*row)].push_back(row);
  }
  std::vector<Cells> lines = {heading(table.keys, metrics)};
  for (const auto& [costs, equals] : slowest_first) {
    lines.push_back(cells_of(equals[0]->values, *equals[0], metrics));
    if (equals.size() > 1) lines.back().back() = fmt::format("and {} as good", equals.size() - 1);
  }
  return "these are the Pareto front\n" + columns(lines);
}

std::string failures(const SweepTable& table, const Rows& rows) {
  if (rows.empty()) return "";
  // A kernel's author wants to know of each, and some run but are wrong.
  const bool tunes = std::ranges::any_of(table.keys, is_define);
  const size_t most = tunes ? kMostShownInFull : kMostFailuresShown;
  std::string text =
      fmt::format("{} {}{}\n", counted(std::ssize(rows), "point"), tunes ? "skipped" : "cannot run",
                  rows.size() > most ? ", such as:" : ":");
  for (const SweepRow* row : std::span(rows).first(std::min(rows.size(), most))) {
    text += fmt::format("  {}: {}\n", join(changes_of(table, *row), " "), row->status);
  }
  return text;
}

/// One line for each combination of the other numerics.
std::string narrowest_accumulators(const SweepTable& table, const Rows& rows) {
  const size_t width =
      std::ranges::find(table.keys, "numerics.accumulator_bits") - table.keys.begin();
  if (width == table.keys.size()) return "";
  std::map<std::string, int64_t> narrowest;
  for (const SweepRow* row : rows) {
    const std::optional<int64_t> bits = parse_integer(row->values[width]);
    if (!bits || !row->quality) continue;
    std::vector<std::string> others = changes_of(table, *row);
    std::erase_if(others, [&](const std::string& change) {
      return !change.starts_with("numerics.") || change.starts_with(table.keys[width]);
    });
    const std::string condition = others.empty() ? "" : " with " + join(others, " ");
    int64_t& least = narrowest.try_emplace(condition, INT64_MAX).first->second;
    if (row->quality->changed_outputs == 0) least = std::min(least, *bits);
  }
  std::string text;
  for (const auto& [condition, bits] : narrowest) {
    text += fmt::format("narrowest accumulator that changes no output{}: {}\n", condition,
                        bits == INT64_MAX ? "none of these" : fmt::format("{} bits", bits));
  }
  return text;
}

std::string miss_text(const Miss& miss) {
  const Metric& metric = *miss.limit.metric;
  return fmt::format("{}: {} is {}, and should be at {} {}\n", printable(miss.model), metric.name,
                     metric.rounded(miss.value), metric.more_is_better ? "least" : "most",
                     miss.limit.bound);
}

}  // namespace

std::string sweep_text(const SweepTable& table, std::span<const Metric> metrics) {
  return join(table.models, "\n", [&](const std::string& model) {
    Rows ok;
    Rows failed;
    for (const SweepRow& row : table.rows) {
      if (row.model == model) (row.ok() ? ok : failed).push_back(&row);
    }
    std::string text =
        fmt::format("{}: {} ran", printable(model), counted(std::ssize(ok), "point"));
    const auto show = ok.size() > kMostShownInFull ? front_rows : all_rows;
    text += ok.empty() ? "\n" : "; " + show(table, ok, metrics);
    return text + failures(table, failed) + narrowest_accumulators(table, ok);
  });
}

std::string choice_text(const SweepTable& table, std::span<const Metric> metrics, const Goal& goal,
                        const std::optional<Choice>& choice) {
  if (!choice) return "\nno point runs every model, so none is the best\n";
  const size_t models = table.models.size();
  const auto rows = std::span(table.rows).subspan(choice->point * models, models);
  std::vector<Cells> lines = {heading({"model"}, metrics)};
  for (const SweepRow& row : rows) lines.push_back(cells_of({printable(row.model)}, row, metrics));
  const std::string title = choice->misses.empty()
                                ? fmt::format("least {}{}", goal.least->name,
                                              goal.limits.empty() ? "" : " within the limits")
                                : "no point meets the limits; the nearest miss";
  return fmt::format("\n{}: {}\n{}{}", title, join(changes_of(table, rows[0]), " "), columns(lines),
                     join(choice->misses, "", miss_text));
}

std::string quality_text(const Quality& quality, int64_t runs) {
  std::string text;
  if (quality.top1 && quality.top5) {
    text = fmt::format("accuracy in {}: top-1 {:.2f}%, top-5 {:.2f}%\n", counted(runs, "run"),
                       *quality.top1, *quality.top5);
  }
  return text + fmt::format("against the default numerics: {} and {} changed{}\n",
                            counted(quality.changed_predictions, "prediction"),
                            counted(quality.changed_outputs, "output element"),
                            quality.changed_outputs == 0
                                ? ""
                                : fmt::format(", signal-to-noise ratio {:.1f} dB", quality.snr_db));
}

std::string what_if_text(std::span<const WhatIf> ranking, int64_t cycles) {
  std::vector<Cells> lines = {
      {"what would help", "from", "to", "cycles saved", "share", "mm2 added", "saved per mm2", ""}};
  std::vector<std::string_view> useless;
  for (const WhatIf& change : ranking) {
    if (change.status != "ok") {
      lines.push_back({change.key, change.from, change.to, "-", "-", "-", "-", change.status});
    } else if (change.cycles_saved == 0) {
      useless.emplace_back(change.key);
    } else {
      const auto saved = static_cast<double>(change.cycles_saved);
      const double area = change.area_added_mm2;
      lines.push_back({change.key, change.from, change.to, with_commas(change.cycles_saved),
                       fmt::format("{:.1f}%", 100 * saved / static_cast<double>(cycles)),
                       area > 0 ? fmt::format("{:.4f}", area) : "-",
                       area > 0 && saved > 0 ? with_commas(std::llround(saved / area)) : "-", ""});
    }
  }
  return fmt::format("\n{}{}", columns(lines),
                     useless.empty() ? "" : fmt::format("no effect: {}\n", join(useless)));
}

}  // namespace tilesim
