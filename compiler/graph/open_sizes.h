#pragma once

// The sizes that a model leaves open on the axes of its inputs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "isa/program/open_size.h"

namespace tilesim {

/// What a user says of a model that its file leaves open.
struct ImportOptions {
  /// Open sizes, by name.
  std::map<std::string, int64_t> dims;
  /// Which of a TFLite model's signatures to run.
  std::optional<std::string> signature;
};

}  // namespace tilesim
