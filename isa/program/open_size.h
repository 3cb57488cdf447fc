#pragma once

#include <cstdint>
#include <string>

namespace tilesim {

/// A size that a model leaves open, and the value that it got.
struct OpenSize {
  std::string name;
  int64_t value = 1;
  /// Nothing gave it, and it is a leading batch.
  bool assumed = false;
};

}  // namespace tilesim
