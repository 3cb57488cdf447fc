#pragma once

// One model or program, loaded once, and what it does at one point. Nothing here starts a process.

#include "sim/explore/table.h"
#include "sim/runtime/run.h"
#include "sim/runtime/workload.h"

namespace tilesim {

/// What it takes to import a model again, at the sizes of a point.
struct Resizing {
  SourceFile source;
  ImportOptions importing;
};

struct SweepTarget {
  std::string name;
  /// A model is compiled anew for each point. Anything else is held fixed.
  Workload workload;
  /// What a point's changes apply to.
  Settings base;
  PreparedInputs inputs;
  CompileOptions compiling;
  RunOptions running;
  /// A file for each run, if an input came from a folder.
  std::vector<std::string> run_files;
  std::vector<int64_t> labels;
  /// The outputs under the default numerics, once `run_reference` has found them.
  std::optional<std::vector<Array>> reference;
  /// Only if a sweep varies open sizes.
  std::optional<Resizing> resizing;

  [[nodiscard]] Settings machine_with(std::span<const std::string> changes) const;
  void read_labels(const std::string& path);
  void take_labels(const std::string& path, ByteView file);
  /// It does nothing for a program with other numerics, which cannot be undone.
  void run_reference(const std::function<void(int64_t)>& on_run = {}, size_t processes = 1);
  /// Empty without a reference.
  [[nodiscard]] std::optional<Quality> judge(std::span<const Array> outputs) const;
};

/// Takes the inputs out of the workload, and adds their paths to those that it `included`. Its
/// machine becomes the base.
SweepTarget subject_of(std::string name, Workload workload, const CompileOptions& compiling = {},
                       const Notify& notify = {});

struct SubjectOptions {
  CompileOptions compiling;
  ImportOptions importing;
  RunOptions running;
  std::optional<bool> sanitize;
  /// The "KEY=VALUE" changes of any one point, for the sizes among them.
  std::vector<std::string> a_point;
  Notify notify;
};

/// The base need not be able to run it, since a point may change what stands in the way. Throws an
/// InputError for what no point could mend: a bad file, bad inputs or an unsupported operator.
/// The sanitizer watches one run here, since what it finds does not depend on a point's timing.
SweepTarget load_subject(SourceFile source, const MachineChoice& base, const InputSource& inputs,
                         const SubjectOptions& options);

/// Gives a row the figures that follow from its cycles and its machine.
void derive_costs(SweepRow& row, const Settings& machine);

/// Starts the status of a point at which a sum overflows. That follows from the numerics alone.
inline constexpr std::string_view kOverflows = "overflow: ";

/// Times the subject with these "KEY=VALUE" changes, skipping the arithmetic. `with_values` then
/// runs all the inputs, for the quality. If the point cannot run, the row's status says why.
SweepRow evaluate_point(const SweepTarget& subject, std::span<const std::string> changes,
                        bool with_values = false);

}  // namespace tilesim
