#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

using Names = std::span<const std::string_view>;

/// Formats `project(item)` for each item, with `separator` between them.
template <class Range, class Project = std::identity>
std::string join(const Range& items, std::string_view separator = ", ", Project project = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += fmt::format("{}{}", before, std::invoke(project, item));
    before = separator;
  }
  return text;
}

/// "[1, 2, 3]"
template <class Range>
std::string bracketed(const Range& items) {
  return fmt::format("[{}]", join(items));
}

template <class Range, class Project>
std::vector<std::string_view> names_of(const Range& items, Project project) {
  std::vector<std::string_view> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(std::invoke(project, item));
  return names;
}

/// " (did you mean 'x'?)" for the nearest known name, or nothing if none is near.
std::string suggestion(std::string_view name, Names known);

/// The position of `name` in `accepted`. Otherwise throws an InputError that calls it an unknown
/// `what`, suggests the nearest name and lists them all.
size_t index_of(std::string_view name, Names accepted, std::string_view what);

std::string lower_case(std::string_view text);

/// Replaces control characters and broken UTF-8, so that a name from a file is safe in a terminal.
std::string printable(std::string_view text);

/// Decimal, 0x or 0b digits with an optional sign and an optional KiB, MiB or GiB after them.
std::optional<int64_t> parse_integer(std::string_view text);

/// Defined for float and double. The whole of `text` must be the number.
template <class Real>
std::optional<Real> parse_real(std::string_view text);

/// "1,234,567"
std::string with_commas(int64_t value);

/// "1 run", "2,000 runs"
std::string counted(int64_t count, std::string_view noun);

/// Without the white space at either end.
std::string_view trimmed(std::string_view text);

/// The lines of a text, whatever ends them, each without a byte-order mark. As with `pieces`, the
/// last is empty if the text ends in a line end.
std::vector<std::string_view> lines_of(std::string_view text);

/// What lies between the separators, as it is or trimmed.
std::vector<std::string_view> pieces(std::string_view text, char separator);
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace tilesim
