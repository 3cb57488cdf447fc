#include "sim/explore/quality/label_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "isa/base/error.h"
#include "isa/base/foreign_files.h"
#include "isa/base/text.h"
#include "isa/types/elements.h"
#include "sim/io/csv.h"
#include "sim/io/npy.h"

namespace tilesim {
namespace {

using CsvRow = std::vector<std::string>;

constexpr std::string_view kAccepted = "a class's number on every line, or a file and a number";
constexpr auto kClassTitles = std::to_array<std::string_view>({"label", "class", "target"});
constexpr auto kFileTitles =
    std::to_array<std::string_view>({"file", "path", "image", "name", "input"});

struct Line {
  size_t number;
  std::string_view text;
};

std::optional<int64_t> whole(double value) {
  if (value != std::floor(value) || std::abs(value) > 0x1p53) return std::nullopt;
  return static_cast<int64_t>(value);
}

/// numpy.savetxt writes 3 as 3.000000000000000000e+00.
std::optional<int64_t> class_in(std::string_view text) {
  const std::optional<double> real = parse_real<double>(text);
  return real ? whole(*real) : parse_integer(text);
}

bool is_number(std::string_view text) { return parse_real<double>(text) || parse_integer(text); }

std::vector<int64_t> labels_of_array(const Array& array) {
  if (!is_float(array.element)) return decode_integers(array.element, array.data);
  std::vector<int64_t> labels;
  for (const float value : decode_floats(array.element, array.data)) {
    const std::optional<int64_t> label = whole(value);
    if (!label) throw InputError("a label is {}; accepted: whole numbers", value);
    labels.push_back(*label);
  }
  return labels;
}

/// A file's name may hold spaces, so only the last of those separates.
CsvRow fields_of(std::string_view line, char separator) {
  CsvRow fields = csv_fields(line, separator);
  if (separator != ' ') return fields;
  std::erase(fields, "");
  if (fields.size() <= 2 || std::ranges::all_of(fields, is_number)) return fields;
  return {std::string(trimmed(line.substr(0, trimmed(line).rfind(' ')))), fields.back()};
}

char separator_of(std::string_view line) {
  for (const char separator : kCsvSeparators) {
    const bool used = line.find(separator) != std::string_view::npos;
    if (used && std::ranges::any_of(csv_fields(line, separator), is_number)) return separator;
  }
  return ' ';
}

/// Where a table has the class, and the file. With neither, all of its fields are classes.
struct Columns {
  std::optional<size_t> label;
  std::optional<size_t> file;
  /// Of numbers that may say which input a row is for.
  std::optional<size_t> index;
};

Columns columns_of(const CsvRow& row, bool are_files) {
  const bool numbers = std::ranges::all_of(row, is_number);
  if (row.size() == 1 || (numbers && (row.size() != 2 || !are_files))) return {};
  if (row.size() > 2)
    throw InputError("it has {} columns; accepted without a header: 1 or 2", row.size());
  return is_number(row.back()) ? Columns{1, 0} : Columns{0, 1};
}

/// The one column that suits and has, in its title, the first of `words` that any has.
std::optional<size_t> titled(const CsvRow& header, Names words,
                             const std::function<bool(size_t)>& suits) {
  for (const std::string_view word : words) {
    std::vector<size_t> found;
    for (size_t i = 0; i < header.size(); ++i) {
      if (suits(i) && lower_case(header[i]).find(word) != std::string::npos) found.push_back(i);
    }
    if (!found.empty()) return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
  }
  return std::nullopt;
}

Columns columns_of(const CsvRow& header, const CsvRow& row, bool are_files) {
  const auto has_number = [&](size_t i) { return i < row.size() && is_number(row[i]); };
  Columns columns{titled(header, kClassTitles, has_number)};
  if (header.size() == 2 && row.size() == 2) {
    if (!columns.label) columns.label = is_number(row[1]) ? 1 : 0;
    // A column without a title is a data frame's index.
    const size_t other = 1 - *columns.label;
    if (!header[other].empty() && (are_files || !is_number(row[other]))) columns.file = other;
  } else if (header.size() > 2) {
    columns.file = titled(header, kFileTitles, [&](size_t i) { return i != columns.label; });
    if (!columns.label || (are_files && !columns.file)) {
      throw InputError("the columns are {}; accepted: one named label, and one named file",
                       join(header, ", ", printable));
    }
  }
  if (columns.label && !columns.file) {
    const size_t first_other = *columns.label == 0 ? 1 : 0;
    if (has_number(first_other)) columns.index = first_other;
  }
  return columns;
}

void add_row(const Line& line, const CsvRow& row, Columns columns, LabelFile& labels) {
  const auto class_at = [&](size_t column) {
    const std::optional<int64_t> label = column < row.size() ? class_in(row[column]) : std::nullopt;
    if (label && columns.file.value_or(0) < row.size()) return *label;
    throw InputError("found '{}'; accepted: {}", printable(line.text.substr(0, 60)), kAccepted);
  };
  if (!columns.label) {
    for (size_t i = 0; i < row.size(); ++i) labels.in_order.push_back(class_at(i));
    return;
  }
  const int64_t label = class_at(*columns.label);
  if (!columns.file) return labels.in_order.push_back(label);
  const std::string& name = row[*columns.file];
  const std::filesystem::path path = name.substr(name.rfind('\\') + 1);  // it may be from Windows
  if (!labels.by_stem.emplace(path.stem(), label).second) {
    throw InputError("'{}' has a label already", printable(name));
  }
}

}  // namespace

LabelFile parse_labels(ByteView file, bool are_files) {
  if (as_text(file).starts_with("\x93NUMPY")) return {labels_of_array(parse_npy(file))};
  refuse_foreign(file, "text in UTF-8, or a .npy file");
  std::vector<Line> lines;
  for (size_t number = 1; const std::string_view text : lines_of(as_text(file))) {
    const bool blank = text.find_first_not_of(",;\t ") == std::string_view::npos;
    if (!blank && !text.starts_with("# ")) lines.push_back({number, trimmed(text)});
    ++number;
  }
  LabelFile labels;
  if (lines.empty()) return labels;

  const auto row_of = [](const Line& line) {
    return fields_of(line.text, separator_of(line.text));
  };
  const CsvRow first = row_of(lines[0]);
  const bool has_header =
      lines.size() > 1 && (std::ranges::none_of(first, is_number) || first[0].empty());
  const Columns columns = has_header
                              ? columns_of(fields_of(lines[0].text, separator_of(lines[1].text)),
                                           row_of(lines[1]), are_files)
                              : columns_of(first, are_files);
  std::optional<int64_t> last_index;
  for (const Line& line : std::span(lines).subspan(has_header ? 1 : 0)) {
    with_context(fmt::format("line {}", line.number), [&] {
      const CsvRow row = row_of(line);
      add_row(line, row, columns, labels);
      if (!columns.index || *columns.index >= row.size()) return;
      const std::optional<int64_t> index = class_in(row[*columns.index]);
      if (std::exchange(last_index, index) < index) return;
      throw InputError("its number '{}' is out of order; accepted: rows in the order of the inputs",
                       printable(row[*columns.index]));
    });
  }
  return labels;
}

}  // namespace tilesim
