#pragma once

// A user's table of measured cycles.

#include <optional>
#include <string>
#include <vector>

namespace tilesim {

struct Measurement {
  /// "cycles.csv:3", for messages.
  std::string place;
  /// As the table has it, and as a path from here.
  std::string model;
  std::string path;
  std::optional<std::string> config;
  /// "KEY=VALUE" for this row alone.
  std::vector<std::string> changes;
  int64_t cycles;
};

/// A CSV file with the columns `model` and `cycles`, and perhaps `config` and `setting`. It skips
/// any others. Throws an InputError that names the line.
std::vector<Measurement> read_measurements(const std::string& path);

}  // namespace tilesim
