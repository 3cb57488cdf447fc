#include "sim/explore/calibration/calibration_report.h"

#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "sim/observe/report/columns.h"

namespace tilesim {
namespace {

double percent_off(int64_t simulated, const Measurement& row) {
  return 100 * (static_cast<double>(simulated) / static_cast<double>(row.cycles) - 1);
}

/// The sizes of the errors, in per cent.
struct ErrorSummary {
  double sum = 0;
  double worst = 0;
  int64_t rows = 0;

  void add(double error) {
    sum += std::abs(error);
    worst = std::max(worst, std::abs(error));
    ++rows;
  }
  [[nodiscard]] double mean() const { return sum / static_cast<double>(rows); }
};

/// Of the fit to all rows, and of those that have left some out.
std::array<ErrorSummary, 2> summaries_of(const Calibration& found,
                                         std::span<const Measurement> rows) {
  std::array<ErrorSummary, 2> both;
  for (size_t i = 0; const auto& [simulated, left_out] : found.rows) {
    both[0].add(percent_off(simulated, rows[i]));
    if (left_out) both[1].add(percent_off(*left_out, rows[i]));
    ++i;
  }
  return both;
}

}  // namespace

std::string calibration_text(const Calibration& found, std::span<const Measurement> rows) {
  const auto [fitted, unseen] = summaries_of(found, rows);
  std::vector<Cells> table = {{"model", "setting", "measured", "simulated", "error"}};
  if (unseen.rows > 0) table[0].emplace_back("left out");
  for (size_t i = 0; const auto& [simulated, left_out] : found.rows) {
    const Measurement& row = rows[i++];
    const auto off = [&](int64_t cycles) {
      return fmt::format("{:+.1f}%", percent_off(cycles, row));
    };
    table.push_back({printable(row.model), printable(join(row.changes, " ")),
                     with_commas(row.cycles), with_commas(simulated), off(simulated)});
    if (left_out) table.back().push_back(off(*left_out));
  }
  std::string text = in_columns(table, /*left=*/2) + '\n';
  for (const auto& [key, value, others] : found.values) {
    text += fmt::format(
        "{} = {}{}\n", key, value,
        others.empty() ? "" : fmt::format("  (with a part left out: {})", join(others)));
  }
  text += fmt::format("error on all {}: mean {:.1f}%, worst {:.1f}%\n", counted(fitted.rows, "row"),
                      fitted.mean(), fitted.worst);
  if (unseen.rows > 0) {
    text += fmt::format("error when left out of the fit: mean {:.1f}%, worst {:.1f}%\n",
                        unseen.mean(), unseen.worst);
  }
  for (const std::string& doubt : found.doubts) text += fmt::format("doubt: {}\n", doubt);
  return text;
}

std::string calibration_json(const Calibration& found, std::span<const Measurement> rows) {
  using Json = nlohmann::ordered_json;
  Json json = {{"schema", 1}, {"fitted", Json::object()}};
  for (const auto& [key, value, others] : found.values) json["fitted"][key] = value;
  const auto [fitted, unseen] = summaries_of(found, rows);
  for (const auto& [name, errors] :
       {std::pair("error_percent", fitted), {"left_out_error_percent", unseen}}) {
    json[name] = errors.rows > 0 ? Json{{"mean", errors.mean()}, {"worst", errors.worst}} : Json();
  }
  json["doubts"] = found.doubts;
  for (size_t i = 0; const auto& [simulated, left_out] : found.rows) {
    json["rows"].push_back({{"model", rows[i].model},
                            {"measured", rows[i].cycles},
                            {"simulated", simulated},
                            {"left_out", left_out ? Json(*left_out) : Json()}});
    ++i;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tilesim
