#pragma once

// Fits settings to measured cycles, and says how far to trust the result.

#include "sim/explore/calibration/measurements.h"
#include "sim/explore/sweep/sweep.h"

namespace tilesim {

struct CalibrationRequest {
  std::vector<Measurement> rows;
  /// Each as for a sweep. Without any, the machine is only compared with the rows.
  std::vector<std::string> axes;
  /// Its config replaces those of the rows.
  SessionOptions session;
  /// The models are dealt into so many parts, each of which is left out of a fit of its own.
  size_t folds;
  size_t processes = 1;
  SweepListener listener;
};

struct Calibration {
  struct Row {
    int64_t simulated;
    /// By the fit that has not seen its model. Empty if there was none.
    std::optional<int64_t> left_out;
  };
  struct Value {
    std::string key;
    std::string fitted;
    /// By fold.
    std::vector<std::string> without_fold;
  };

  std::vector<Row> rows;
  std::vector<Value> values;
  /// Sentences about values that the rows do not pin down.
  std::vector<std::string> doubts;
  std::vector<std::string> files_read;
};

/// As the user gave it, if at all.
size_t folds_of(const std::optional<std::string>& text);

/// A row's own settings come after the fitted ones. Throws an InputError, with the row's place, if
/// that row cannot run at the fitted values.
Calibration calibrate(const CalibrationRequest& request);

}  // namespace tilesim
