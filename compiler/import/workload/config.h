#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "isa/base/text.h"

namespace tilesim::workload {

/// A JSON file as a flat list, in which a nested key is "rope_scaling.factor" or "shape.0". A key
/// that is null counts as absent. Whatever is wrong throws an InputError that names the key.
class Config {
 public:
  explicit Config(std::string_view json);

  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }
  [[nodiscard]] bool is_null(std::string_view key) const { return nulls_.contains(key); }
  /// Those that begin with `prefix`.
  [[nodiscard]] std::vector<std::string> keys(std::string_view prefix) const;

  // Without a fallback, the key is required.

  int64_t integer(std::string_view key, int64_t least, int64_t most,
                  std::optional<int64_t> fallback = {});
  /// Above 0.
  double real(std::string_view key, std::optional<double> fallback = {});
  bool flag(std::string_view key, bool fallback);
  std::string text(std::string_view key, std::optional<std::string_view> fallback = {});
  /// The position of its text in `accepted`, whose first entry is the default.
  size_t choice(std::string_view key, std::initializer_list<std::string_view> accepted);
  /// For a flag of which only the default is supported.
  void require(std::string_view key, bool fallback);

  /// For keys that change no result. A name also stands for all that is nested in it.
  void without_effect(std::initializer_list<std::string_view> names);

  /// Those that nothing has asked for.
  [[nodiscard]] std::vector<std::string> unread() const;

 private:
  using Scalar = std::variant<bool, double, std::string>;

  template <class T>
  T value(std::string_view key, std::optional<T> fallback, std::string_view accepted);

  std::map<std::string, Scalar, std::less<>> values_;
  std::set<std::string, std::less<>> nulls_;
  std::set<std::string, std::less<>> read_;
};

}  // namespace tilesim::workload
