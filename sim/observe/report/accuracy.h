#pragma once

#include <cstdint>
#include <optional>

namespace tilesim {

/// How a result compares with that of real arithmetic on the same inputs. `docs/run/reports.md`
/// defines each figure.
struct Accuracy {
  int64_t elements = 0;
  int64_t saturated = 0;
  /// Floats have none.
  std::optional<double> max_error_steps;
  /// A result without error, or without signal, has none.
  std::optional<double> snr_db;
};

}  // namespace tilesim
