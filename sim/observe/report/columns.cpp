#include "sim/observe/report/columns.h"

#include <fmt/core.h>

#include <algorithm>

namespace tilesim {

std::string in_columns(std::span<const Cells> rows, size_t left, size_t trailing) {
  std::vector<size_t> widths(rows[0].size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const bool is_text = i < left || i + trailing >= widths.size();
      text += is_text ? fmt::format("{:<{}}  ", row[i], widths[i])
                      : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace tilesim
