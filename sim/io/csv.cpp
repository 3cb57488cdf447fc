#include "sim/io/csv.h"

#include <csv.h>

#include "isa/base/text.h"

namespace tilesim {
namespace {

std::string field_of(const std::string& text) {
  std::string safe = harmless(text);
  if (safe.find_first_of(",;\"") == std::string::npos && trimmed(safe) == safe) return safe;
  std::string quoted(2 * safe.size() + 2, ' ');
  quoted.resize(csv_write(quoted.data(), quoted.size(), safe.data(), safe.size()));
  return quoted;
}

}  // namespace

std::vector<std::string> csv_fields(std::string_view line, char separator) {
  std::vector<std::string> fields;
  const auto keep = [](void* text, size_t size, void* to) {
    static_cast<std::vector<std::string>*>(to)->emplace_back(static_cast<char*>(text), size);
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_parse(&parser, line.data(), line.size(), keep, nullptr, &fields);
  csv_fini(&parser, keep, nullptr, &fields);
  csv_free(&parser);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::string csv_line(std::span<const std::string> fields) { return join(fields, ",", field_of); }

std::string harmless(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  const bool formula = first != std::string_view::npos && text.find_first_of("=+-@") == first;
  return (formula ? "'" : "") + printable(text);
}

}  // namespace tilesim
