#pragma once

#include <span>
#include <string>
#include <vector>

namespace tilesim {

using Cells = std::vector<std::string>;

/// A line for each row. The columns between the first `left` and the last `trailing` hold numbers,
/// and are set to the right.
std::string in_columns(std::span<const Cells> rows, size_t left, size_t trailing = 0);

}  // namespace tilesim
