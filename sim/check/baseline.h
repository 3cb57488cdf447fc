#pragma once

#include "sim/check/cycles.h"
#include "sim/check/suite.h"

namespace tilesim {

/// A baseline and the file that it lives in.
class BaselineFile {
 public:
  /// When `updating`, the file need not exist.
  BaselineFile(std::string path, bool updating);

  /// Makes a result that passed a regression if its cycles grew too much, and says how they stand.
  /// When updating, it takes them instead.
  void consider(CheckResult& result);

  /// Those that ran, but have no entry.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  [[nodiscard]] bool covered_any() const { return covered_any_; }

  /// Entries that were not run stay, as long as their paths exist.
  [[nodiscard]] std::string updated_text();

 private:
  std::string path_;
  bool updating_;
  Baseline baseline_;
  std::vector<std::string> missing_;
  bool covered_any_ = false;
};

}  // namespace tilesim
