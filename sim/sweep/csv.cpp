#include "sim/sweep/csv.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

std::string field_of(std::string_view text) {
  std::string field;
  for (const char letter : harmless(text)) field.append(letter == '"' ? 2 : 1, letter);
  // Some spreadsheets also split at a semicolon.
  return field.find_first_of(",;\"") == std::string::npos ? field : '"' + field + '"';
}

std::vector<std::string> fields_of(std::string_view line) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  char before = 0;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
      if (quoted && before == '"') fields.back() += letter;
    } else if (letter == ',' && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
    before = letter;
  }
  return fields;
}

/// A cost or a count must fit its integer.
bool plausible(const Figure& figure, double value) {
  return figure.more_is_better || (value >= 0 && value < 0x1p63);
}

}  // namespace

std::string harmless(std::string_view text) {
  const bool formula = text.find_first_of("=+-@") == text.find_first_not_of(' ') && !text.empty();
  return (formula ? "'" : "") + printable(text);
}

std::string CsvFormat::header() const {
  std::vector<std::string_view> names(keys.begin(), keys.end());
  names.emplace_back("model");
  for (const Figure& figure : figures) names.push_back(figure.name);
  return join(names, ",") + ",status,pareto,sweep";
}

std::string CsvFormat::line(const SweepRow& row, bool marked) const {
  std::string text;
  for (const std::string& value : row.values) text += field_of(value) + ',';
  text += field_of(row.model);
  for (const Figure& figure : figures) {
    const std::optional<double> value = figure.get(row);
    text += ',' + (value ? figure.exact(*value) : "");
  }
  return fmt::format("{},{},{},{}", text, field_of(row.status),
                     marked ? std::to_string(row.pareto ? 1 : 0) : "", id);
}

SweepRow CsvFormat::parse(std::string_view line) const {
  const std::vector<std::string> fields = fields_of(line);
  const size_t model = keys.size();
  const size_t status = model + 1 + figures.size();
  if (fields.size() != status + 3) {
    throw InputError("found {} fields; accepted: {}", fields.size(), status + 3);
  }
  if (fields.back() != id) {
    throw InputError(
        "this row is of another sweep: its files, inputs, values, base machine or tilesim differ");
  }
  SweepRow row{{fields.data(), fields.data() + model}, fields[model], printable(fields[status])};
  for (size_t i = 0; i < figures.size(); ++i) {
    const std::string& field = fields[model + 1 + i];
    const bool needed = row.ok() && figures[i].kind == Figure::Kind::cost;
    if (field.empty() && !needed) continue;
    const std::optional<double> value = parse_real<double>(field);
    if (!value || !plausible(figures[i], *value)) {
      throw InputError("{} is '{}'; accepted: what the sweep wrote", figures[i].name,
                       printable(field));
    }
    figures[i].set(row, *value);
  }
  return row;
}

}  // namespace tilesim
