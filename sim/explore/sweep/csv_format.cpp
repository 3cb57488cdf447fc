#include "sim/explore/sweep/csv_format.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// A cost or a count must fit its integer.
bool plausible(const Metric& metric, double value) {
  if (metric.whole && value != std::floor(value)) return false;
  return metric.more_is_better || (value >= 0 && value < 0x1p63);
}

std::string with_decimal_point(std::string text) {
  std::ranges::replace(text, ',', '.');
  return text;
}

/// Where commas separate fields, one in a count groups thousands. Elsewhere it is a decimal sign.
std::string plain_number(std::string field, const Metric& metric, const CsvLayout& layout) {
  if (layout.separator != ',') return with_decimal_point(std::move(field));
  if (metric.whole && field.rfind(',') + 4 == field.size()) std::erase(field, ',');
  return field;
}

}  // namespace

std::string CsvFormat::header() const {
  std::vector<std::string> names = keys;
  names.emplace_back("model");
  for (const Metric& metric : metrics) names.emplace_back(metric.name);
  names.insert(names.end(), {"status", "pareto", "sweep"});
  return csv_line(names);
}

std::optional<CsvLayout> CsvFormat::layout_in_header(std::string_view line) const {
  const std::string lower = lower_case(line);
  if (lower.find("pareto") == std::string::npos) return std::nullopt;  // as nearly all rows
  const std::vector<std::string> own = csv_fields(lower_case(header()));
  for (const char separator : kCsvSeparators) {
    const std::vector<std::string> found = csv_fields(lower, separator);
    if (found == own) return CsvLayout{separator};
    if (!std::ranges::is_permutation(found, own)) continue;
    CsvLayout layout{separator};
    for (const std::string& name : own) {
      layout.columns.push_back(std::ranges::find(found, name) - found.begin());
    }
    return layout;
  }
  return std::nullopt;
}

std::string CsvFormat::line(const SweepRow& row, bool marked) const {
  std::vector<std::string> labels = row.values;
  labels.push_back(row.model);
  const auto text_of = [&](const Metric& metric) {
    const std::optional<double> value = metric.get(row);
    return value ? metric.exact(*value) : "";
  };
  return fmt::format("{},{},{},{},{}", csv_line(labels), join(metrics, ",", text_of),
                     csv_line({&row.status, 1}), marked ? std::to_string(row.pareto ? 1 : 0) : "",
                     id);
}

std::optional<SweepRow> CsvFormat::parse(std::string_view line, const CsvLayout& layout) const {
  std::vector<std::string> fields = csv_fields(line, layout.separator);
  if (fields.size() <= layout.columns.size()) {
    std::vector<std::string> moved = std::exchange(fields, {});
    moved.resize(layout.columns.size());
    for (const size_t column : layout.columns) fields.push_back(std::move(moved[column]));
  }
  const size_t model = keys.size();
  const size_t status = model + 1 + metrics.size();
  if (fields.size() != status + 3) {
    throw InputError("found {} fields; accepted: {}", fields.size(), status + 3);
  }
  if (fields.back() != id) {
    throw InputError(
        "this row is of another sweep: its files, inputs, values, base machine or tilesim differ");
  }
  SweepRow row{{fields.data(), fields.data() + model}, fields[model], printable(fields[status])};
  if (!row.ok() && row.status.find(": ") == std::string::npos) {
    throw InputError("status is '{}'; accepted: what the sweep wrote", row.status);
  }
  for (size_t i = 0; i < metrics.size(); ++i) {
    const Metric& metric = metrics[i];
    const std::string& field = fields[model + 1 + i];
    const bool needed = row.ok() && metric.kind == Metric::Kind::cost;
    if (field.empty() && !needed) continue;
    const std::optional<double> value = parse_real<double>(plain_number(field, metric, layout));
    if (!value || !plausible(metric, *value)) {
      throw InputError("{} is '{}'; accepted: what the sweep wrote", metric.name, printable(field));
    }
    if (metric.whole && field.find_first_of("eE") != std::string::npos) return std::nullopt;
    metric.set(row, *value);
  }
  return row;
}

std::vector<std::string> row_key(std::vector<std::string> values, std::string_view model) {
  const auto unguarded = [](std::string_view text) {
    return printable(text.substr(std::min(text.find_first_not_of('\''), text.size())));
  };
  for (std::string& value : values) {
    const std::optional<double> number = parse_real<double>(with_decimal_point(unguarded(value)));
    value = number ? fmt::format("{}", *number) : lower_case(unguarded(value));
  }
  values.push_back(unguarded(model));
  return values;
}

}  // namespace tilesim
