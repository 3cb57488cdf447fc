#pragma once

#include "sim/explore/sweep/metrics.h"
#include "sim/io/csv.h"

namespace tilesim {

/// How a spreadsheet has laid out a sweep's rows.
struct CsvLayout {
  char separator = ',';
  /// Where each of the sweep's columns has gone. Empty if none has moved.
  std::vector<size_t> columns;

  friend bool operator==(const CsvLayout&, const CsvLayout&) = default;
};

/// The lines of one sweep's CSV, each without its line end. No field holds one.
struct CsvFormat {
  static constexpr size_t kIdLength = 16;

  std::vector<std::string> keys;
  std::span<const Metric> metrics;
  /// Stands for all that decides the rows. It ends each line, and so shows that the line is whole.
  std::string id = std::string(kIdLength, '0');

  [[nodiscard]] std::string header() const;
  /// Nothing unless `line` is the header, as a spreadsheet may have saved it.
  [[nodiscard]] std::optional<CsvLayout> layout_in_header(std::string_view line) const;
  /// The front is only known, and so only `marked`, once all rows are there.
  [[nodiscard]] std::string line(const SweepRow& row, bool marked = false) const;
  /// Gives the values and the model as the file has them, or nothing if a spreadsheet has rounded a
  /// count. Throws an InputError if the line is damaged or of another sweep.
  [[nodiscard]] std::optional<SweepRow> parse(std::string_view line,
                                              const CsvLayout& layout = {}) const;
};

/// A row's values and model, in a form that saving them with a spreadsheet does not change.
std::vector<std::string> row_key(std::vector<std::string> values, std::string_view model);

}  // namespace tilesim
