#pragma once

// A setting's values as text, with their units.

#include <optional>
#include <string>
#include <vector>

namespace tilesim {

inline constexpr size_t kMostPoints = 100'000;

/// Reads values and ranges with commas between them: "1,2,8..32:8", "64KiB..1MiB:x2".
std::vector<std::string> expand_values(std::string_view text);

/// "80ns" for "160ns" and 0.5. Empty if the value is a word.
std::optional<std::string> scaled_value(std::string_view value, double factor);

}  // namespace tilesim
