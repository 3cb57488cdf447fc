#pragma once

#include <cstdint>
#include <optional>

namespace tilesim {

/// Choices that change a program's cycles, and never its results.
struct CompileOptions {
  /// Folds activations, padding and copies into their neighbours, and runs kernels in groups.
  bool fuse = true;
  /// Treats axes that lie densely as one, rather than going row by row.
  bool compact = true;
  /// Bytes from the base register to the first parameter block. By default they are all as near as
  /// they can be.
  std::optional<int64_t> parameter_distance;
};

}  // namespace tilesim
