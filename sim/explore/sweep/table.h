#pragma once

// What a sweep found, as plain data.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilesim {

/// How good a model's outputs are over a set of inputs: against labels, and against the outputs
/// that the default numerics give.
struct Quality {
  /// Percentages. Empty without labels.
  std::optional<double> top1;
  std::optional<double> top5;
  int64_t changed_predictions = 0;
  /// Elements, over all outputs of all runs.
  int64_t changed_outputs = 0;
  /// Infinite if nothing changed.
  double snr_db = 0;
};

/// One model on one machine.
struct SweepRow {
  /// One for each varied key, as it was written: "16", "64KiB", "saturate".
  std::vector<std::string> values;
  std::string model;
  /// "ok", or why the point cannot run. Then the metrics below mean nothing.
  std::string status = "ok";
  int64_t cycles = 0;
  double latency_ms = 0;
  double area_mm2 = 0;
  double energy_uj = 0;
  /// Only for a language model.
  std::optional<double> tokens_per_second;
  /// Only if the sweep varies numerics or has labels.
  std::optional<Quality> quality;
  /// No other row of its model and sizes beats it in latency, area or quality without losing in
  /// another.
  bool pareto = false;
  /// Its point is the best that meets the limits, if there are any.
  bool best = false;

  [[nodiscard]] bool ok() const { return status == "ok"; }
};

/// A key that starts so is one of the model's open sizes, and no setting.
inline constexpr std::string_view kDimPrefix = "dim.";
inline constexpr std::string_view kWeightsKey = "weights";

/// Whether a key, or a "KEY=VALUE" change, concerns the work and not the machine.
inline bool is_of_workload(std::string_view key) {
  return key.starts_with(kDimPrefix) || key.substr(0, key.find('=')) == kWeightsKey;
}

/// A key that starts so is a constant of a kernel. It tunes the work, and does not change it.
inline constexpr std::string_view kDefinePrefix = "define.";
inline bool is_define(std::string_view key) { return key.starts_with(kDefinePrefix); }

struct SweepTable {
  std::vector<std::string> keys;
  std::vector<std::string> models;
  /// Point by point, with the last key changing fastest. Each point has a row for each model.
  std::vector<SweepRow> rows;
};

}  // namespace tilesim
