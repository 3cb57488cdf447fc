#pragma once

// One model or program, loaded once, and what it does at one point. Nothing here starts a process.

#include "sim/explore/quality/quality_judge.h"

namespace tilesim {

/// What it takes to import a model again, at the sizes of a point.
struct Resizing {
  SourceFile source;
  ImportOptions importing;
};

/// What it takes to assemble a kernel again with the constants of a point, and to check it.
struct Tuning {
  SourceFile source;
  SessionOptions options;
  bool sanitizes;
  std::optional<SourceFile> model;
};

struct SweepTarget {
  std::string name;
  /// A model is compiled anew for each point. Anything else is held fixed, but for `tuning`.
  Session session;
  /// What a point's changes apply to.
  Settings base;
  RunOptions running;
  QualityJudge quality;
  /// Only if a sweep varies open sizes.
  std::optional<Resizing> resizing;
  /// Only if it varies a kernel's constants.
  std::optional<Tuning> tuning;

  [[nodiscard]] Settings machine_with(std::span<const std::string> changes) const;
  /// With the core that runs it.
  [[nodiscard]] double area_on(const Settings& machine) const;
};

struct SweepTargetOptions {
  SessionOptions session;
  RunOptions running;
  std::optional<bool> sanitize;
  /// The "KEY=VALUE" changes of any one point, for the sizes among them.
  std::vector<std::string> a_point;
  Notify notify;
  /// What a kernel must compute.
  std::optional<SourceFile> against;
};

/// The base need not be able to run it, since a point may change what stands in the way. Throws an
/// InputError for what no point could mend: a bad file, bad inputs or an unsupported operator.
/// The sanitizer and `against` judge a fixed program here, since their verdicts do not depend on a
/// point's timing.
SweepTarget load_target(SourceFile source, const InputSource& inputs,
                        const SweepTargetOptions& options);

/// Gives a row the metrics that follow from its cycles and its machine.
void derive_costs(SweepRow& row, const SweepTarget& target, const Settings& machine);

/// Starts the status of a point at which a sum overflows. That follows from the numerics alone.
inline constexpr std::string_view kOverflows = "overflow: ";

/// Times the target with these "KEY=VALUE" changes, skipping the arithmetic. `with_values` then
/// runs all the inputs, for the quality. If the point cannot run, the row's status says why.
SweepRow evaluate_point(const SweepTarget& target, std::span<const std::string> changes,
                        bool with_values = false);

}  // namespace tilesim
