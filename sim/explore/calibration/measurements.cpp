#include "sim/explore/calibration/measurements.h"

#include <algorithm>
#include <cmath>

#include "isa/base/error.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/base/limits.h"
#include "isa/base/text.h"
#include "sim/io/csv.h"

namespace tilesim {
namespace {

class MeasurementColumns {
 public:
  explicit MeasurementColumns(std::string_view heading) {
    for (const char separator : kCsvSeparators) {
      names_ = csv_fields(lower_case(heading), separator_ = separator);
      if (has("model") && has("cycles")) return;
    }
    throw InputError(
        "the heading is '{}'; accepted: one with the columns model and cycles, once each",
        printable(heading.substr(0, 200)));
  }

  [[nodiscard]] Measurement read(std::string_view line) const {
    std::vector<std::string> fields = csv_fields(line, separator_);
    if (fields.size() > names_.size()) {
      throw InputError("found {}; accepted: up to the heading's {}",
                       counted(std::ssize(fields), "field"), names_.size());
    }
    fields.resize(names_.size() + 1);
    const auto field = [&](std::string_view name) {
      return std::string(trimmed(fields[std::ranges::find(names_, name) - names_.begin()]));
    };
    Measurement row{.model = field("model"), .cycles = cycles_in(field("cycles"))};
    if (row.model.empty()) throw InputError("the model is empty; accepted: a path from the table");
    if (!field("config").empty()) row.config = field("config");
    for (const std::string settings = field("setting");
         const std::string_view change : split(settings, ' ')) {
      if (!change.empty()) row.changes.emplace_back(change);
    }
    return row;
  }

 private:
  [[nodiscard]] bool has(std::string_view name) const {
    return std::ranges::count(names_, name) == 1;
  }

  /// A mean of several runs need not be whole.
  static int64_t cycles_in(std::string_view text) {
    const bool may_be_thousands =
        text.size() > 4 && text.size() < 8 && text.rfind('.') == text.size() - 4;
    const double cycles = parse_real<double>(text).value_or(0);
    if (cycles >= 1 && cycles <= kMaxCycleLimit && !may_be_thousands) return std::llround(cycles);
    throw InputError("cycles is '{}'; accepted: a number from 1, with no separator of thousands",
                     printable(text));
  }

  char separator_ = ',';
  std::vector<std::string> names_;
};

}  // namespace

std::vector<Measurement> read_measurements(const std::string& path) {
  const Bytes file = read_file(path);
  with_context(path, [&] { refuse_foreign(file, "a CSV file in UTF-8"); });
  std::optional<MeasurementColumns> columns;
  std::vector<Measurement> rows;
  for (int64_t number = 1; const std::string_view line : lines_of(as_text(file))) {
    const std::string place = fmt::format("{}:{}", path, number++);
    if (line.find_first_not_of(" \t,;") == std::string_view::npos) continue;
    with_context(place, [&] {
      if (!columns) return static_cast<void>(columns.emplace(line));
      Measurement& row = rows.emplace_back(columns->read(line));
      row.place = place;
      row.path = path_beside(path, row.model);
    });
  }
  if (rows.empty()) {
    throw InputError("{}: it has no rows; accepted: a heading, and a line for each measurement",
                     path);
  }
  return rows;
}

}  // namespace tilesim
