#include "isa/base/text.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "isa/base/error.h"

namespace tilesim {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// The two last are no characters, and XML refuses them.
bool is_control(char32_t point) {
  return point < 0x20 || (point >= 0x7F && point < 0xA0) || point == 0xFFFE || point == 0xFFFF;
}

}  // namespace

std::string suggestion(std::string_view name, Names known) {
  const auto distance = [lower = lower_case(name)](std::string_view other) {
    return edit_distance(lower, lower_case(other));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end() || nearest->empty() || distance(*nearest) > (name.size() + 2) / 3)
    return "";
  return fmt::format(" (did you mean '{}'?)", printable(*nearest));
}

size_t index_of(std::string_view name, Names accepted, std::string_view what) {
  if (const auto found = std::ranges::find(accepted, name); found != accepted.end()) {
    return found - accepted.begin();
  }
  throw InputError("unknown {} '{}'{}; accepted: {}", what, printable(name),
                   suggestion(name, accepted),
                   accepted.empty() ? "none" : join(accepted, ", ", printable));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string printable(std::string_view text) {
  std::string valid;
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(valid), '?');
  std::string safe;
  for (auto next = valid.cbegin(); next != valid.cend();) {
    const char32_t point = utf8::unchecked::next(next);
    utf8::unchecked::append(is_control(point) ? '?' : point, std::back_inserter(safe));
  }
  return safe;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const int base = rest.starts_with("0x") ? 16 : rest.starts_with("0b") ? 2 : 10;
  if (base != 10) rest.remove_prefix(2);

  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), magnitude, base);
  rest.remove_prefix(end - rest.begin());
  if (rest.size() > 1 && rest.starts_with(' ')) rest.remove_prefix(1);
  constexpr std::array<std::string_view, 4> kUnits = {"", "kib", "mib", "gib"};
  const auto* unit = std::ranges::find(kUnits, rest);
  if (error != std::errc() || unit == kUnits.end()) return std::nullopt;
  const auto shift = 10 * (unit - kUnits.begin());
  if (magnitude > (uint64_t{INT64_MAX} + negative) >> shift) return std::nullopt;
  return static_cast<int64_t>(negative ? -(magnitude << shift) : magnitude << shift);
}

template <class Real>
std::optional<Real> parse_real(std::string_view text) {
  Real value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}
template std::optional<float> parse_real(std::string_view);
template std::optional<double> parse_real(std::string_view);

std::string with_commas(int64_t value) {
  std::string text = std::to_string(value);
  for (auto at = std::ssize(text) - 3; at > (value < 0 ? 1 : 0); at -= 3) text.insert(at, ",");
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string_view> lines;
  for (std::string_view part : pieces(text, '\n')) {
    if (part.starts_with(kByteOrderMark)) part.remove_prefix(kByteOrderMark.size());
    if (part.ends_with('\r')) part.remove_suffix(1);
    for (const std::string_view line : pieces(part, '\r')) lines.push_back(line);
  }
  return lines;
}

std::vector<std::string_view> pieces(std::string_view text, char separator) {
  std::vector<std::string_view> all;
  for (size_t start = 0; start <= text.size(); start += all.back().size() + 1) {
    all.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return all;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> all = pieces(text, separator);
  std::ranges::transform(all, all.begin(), trimmed);
  return all;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

}  // namespace tilesim
