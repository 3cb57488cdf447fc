#pragma once

// Saturation and quantization error, for each row of a report.

#include "sim/host/workload.h"
#include "sim/trial/trial.h"

namespace tilesim {

Accuracy accuracy_of(const TensorType& type, const Expectation& expected,
                     std::span<const Real> stored);

/// For `Report::accuracy`. A row with several results gets the worst figures of any.
std::vector<std::optional<Accuracy>> accuracy_by_row(const Trial& trial);

/// The same for a model, from a trial of its own.
std::vector<std::optional<Accuracy>> accuracy_of_first_run(const Workload& model,
                                                           const Batch& batch,
                                                           const CompileOptions& options);

/// For a terminal. Empty if the report has no accuracy.
std::string accuracy_table(const Report& report);

}  // namespace tilesim
