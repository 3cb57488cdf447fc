#pragma once

// The sizes that a model leaves open on the axes of its inputs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace tilesim {

/// What a user says of a model that its file leaves open.
struct ImportOptions {
  /// Open sizes, by name.
  std::map<std::string, int64_t> dims;
  /// Which of a TFLite model's signatures to run.
  std::optional<std::string> signature;
};

/// An open size, and the value that it got.
struct OpenSize {
  std::string name;
  int64_t value = 1;
  /// Nothing gave it, and it is a leading batch.
  bool assumed = false;
};

}  // namespace tilesim
