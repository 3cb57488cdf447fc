#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "isa/config/settings_file.h"
#include "sim/explore/calibration.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/studies.h"
#include "sim/io/output_files.h"
#include "sim/observe/report/columns.h"

namespace tilesim::cli {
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

/// The one machine that the fitted values complete.
MachineChoice common_machine(MachineChoice machine, std::span<const Measurement> rows) {
  if (machine.config) return machine;
  for (const Measurement& row : rows) {
    if (row.config == rows[0].config) continue;
    throw InputError(
        "{}: its config differs from the first row's; accepted with -o: one for all rows, or -c",
        row.place);
  }
  machine.config = rows[0].config;
  return machine;
}

size_t folds_of(const std::optional<std::string>& text) {
  constexpr Bounds kFolds{1, 1000};
  const int64_t folds = text ? parse_integer(*text).value_or(0) : 3;
  if (kFolds.contains(folds)) return folds;
  throw InputError("--folds is '{}'; accepted: {} to {}", printable(*text), kFolds.min, kFolds.max);
}

}  // namespace

void calibrate(const Arguments& arguments) {
  if (arguments.output == "-") throw InputError("-o is '-'; accepted: a file");
  const std::vector<Measurement> rows = read_measurements(arguments.file);
  MachineChoice machine;
  const OutputFiles planned(files_read(arguments));
  if (arguments.output) {
    machine = common_machine(arguments.machine, rows);
    OutputFiles(files_read(arguments, machine.files()))
        .require_replaceable(*arguments.output, result::kSettings);
  }
  const bool saves_json = arguments.json.value_or("-") != "-";
  if (saves_json) planned.require_replaceable(*arguments.json, result::kCalibration);

  const Calibration found = [&] {
    StudyProgress progress;
    return tilesim::calibrate({rows, arguments.studying.axes, session_options(arguments),
                               folds_of(arguments.studying.folds), processes_of(arguments),
                               progress.listener()});
  }();
  OutputFiles files(files_read(arguments, found.files_read));
  if (arguments.output) {
    for (const auto& [key, value, others] : found.values)
      machine.changes.push_back(fmt::format("{}={}", key, value));
    files.add(*arguments.output, bytes_of(to_toml(machine.applied_to())), result::kSettings);
  }
  if (saves_json)
    files.add(*arguments.json, bytes_of(calibration_json(found, rows)), result::kCalibration);
  files.commit();
  print(arguments.json == "-" ? calibration_json(found, rows) : calibration_text(found, rows));
}

}  // namespace tilesim::cli
