#pragma once

#include "sim/sweep/figures.h"

namespace tilesim {

/// The lines of one sweep's CSV, each without its line end. No field holds one.
struct CsvFormat {
  static constexpr size_t kIdLength = 16;

  std::vector<std::string> keys;
  std::span<const Figure> figures;
  /// Stands for all that decides the rows. It ends each line, and so shows that the line is whole.
  std::string id = std::string(kIdLength, '0');

  [[nodiscard]] std::string header() const;
  /// The front is only known, and so only `marked`, once all rows are there.
  [[nodiscard]] std::string line(const SweepRow& row, bool marked = false) const;
  /// Gives the values and the model as the file has them. Throws an InputError if the line is
  /// damaged or of another sweep.
  [[nodiscard]] SweepRow parse(std::string_view line) const;
};

/// Text as a field holds it: one line, which a spreadsheet cannot take for a formula.
std::string harmless(std::string_view text);

}  // namespace tilesim
