#pragma once

#include <span>
#include <string>
#include <vector>

namespace tilesim {

/// The points of a sweep: every combination of a step from each axis, with the last axis fastest.
class Grid {
 public:
  /// An axis is "KEY=VALUES". Keys joined by '+' step together, and one without values takes those
  /// of the next. Throws an InputError for a value that a setting refuses, or too many points.
  explicit Grid(std::span<const std::string> axes);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  /// One for each key.
  [[nodiscard]] std::vector<std::string> values(size_t point) const;
  /// The same as "KEY=VALUE".
  [[nodiscard]] std::vector<std::string> changes(size_t point) const;

 private:
  using Step = std::vector<std::string>;

  void add_axis(std::string_view text);

  std::vector<std::string> keys_;
  std::vector<std::vector<Step>> axes_;
  size_t size_ = 1;
};

}  // namespace tilesim
