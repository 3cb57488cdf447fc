#pragma once

// The kinds of check. Each throws an InputError or a Fault if it cannot come to a verdict.

#include "compiler/graph/open_sizes.h"
#include "sim/io/conversion.h"
#include "sim/runtime/session.h"
#include "sim/runtime/status.h"
#include "sim/verify/diagnose/comparison.h"

namespace tilesim {

struct CheckOptions {
  MachineChoice machine;
  /// "[NAME=]PATH", for anything but a case.
  std::vector<std::string> inputs;
  std::optional<std::string> against;
  std::optional<bool> sanitize;
  ImportOptions importing;
  /// Of a kernel against a model. Only a case gives one.
  Tolerance tolerance;
  /// Whether a kernel with no answers may pass on its cycles alone.
  bool checks_cycles = false;
  Notify notify;
  /// How many runs a kernel or a model gets, and what their random inputs start from.
  std::optional<int64_t> runs;
  std::optional<int64_t> seed;
};

/// Throws an InputError if either is out of range.
CheckOptions with_runs(CheckOptions options, const std::optional<std::string>& runs,
                       const std::optional<std::string>& seed);

/// What an editor or a CI service can show beside a line.
struct Annotation {
  std::string file;
  int64_t line = 0;  // none
  std::string message;

  /// "file:line: message"
  [[nodiscard]] std::string text() const;
};

struct Outcome {
  Status status = Status::success;
  std::string summary;
  /// Whole lines: a diagnosis, or figures for each operator.
  std::string details;
  /// As JSON, if a program ran.
  std::string report;
  /// Of a kernel that fails, the likeliest cause first.
  std::vector<Annotation> findings;
};

/// An error's first line is the summary.
Outcome outcome_of(const std::exception& error);

/// A case's outputs against the stored ones. Without those, it is checked as its file would be.
Outcome check_case(const std::string& folder, const CheckOptions& options,
                   const std::string& save_to);

/// Each operator of a model against real arithmetic, from the simulator's own inputs to it.
Outcome check_model(const std::string& path, const CheckOptions& options);

/// A kernel, or what Vela has compiled, against `options.against`, on many inputs. The first that
/// fails is saved as a case, unless `save_to` is empty.
Outcome check_kernel(const std::string& path, const CheckOptions& options,
                     const std::string& save_to);

/// The same verdict on a kernel whose inputs are bound, without the search for a line at fault.
Outcome judge_kernel(Session kernel, const SourceFile& model, const CheckOptions& options);

/// A folder of tensors from elsewhere, against `options.against`.
Outcome check_tensors(const std::string& folder, const CheckOptions& options);

/// Whichever of them suits the path.
Outcome check_path(const std::string& path, const CheckOptions& options,
                   const std::string& save_to);

}  // namespace tilesim
