#pragma once

// Tables as text, with a record on each line.

#include <span>
#include <string>
#include <vector>

namespace tilesim {

/// What spreadsheets put between fields.
inline constexpr std::string_view kCsvSeparators = ",;\t";

/// Without the empty fields at the end.
std::vector<std::string> csv_fields(std::string_view line, char separator = ',');

/// Each field is made `harmless`.
std::string csv_line(std::span<const std::string> fields);

/// Text as a field holds it: one line, which a spreadsheet cannot take for a formula.
std::string harmless(std::string_view text);

}  // namespace tilesim
