#pragma once

// A folder with case.json, input_N.npy and output_N.npy.

#include "sim/diagnose/comparison.h"
#include "sim/host/workload.h"

namespace tilesim {

inline constexpr std::string_view kCaseFile = "case.json";

/// The paths are ready to open.
struct Case {
  /// A model, a program or assembly text. It is empty if the folder names none.
  std::string model;
  /// The model that a kernel should compute.
  std::optional<std::string> against;
  Tolerance tolerance;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Whether it has case.json, or is one of ONNX's test_data_set_N folders beside a model.
bool is_case(const std::string& folder);

/// Any other folder has only its arrays, which are exact.
Case read_case(const std::string& folder);

/// A file that a new case runs or consults.
struct CaseFile {
  std::string path;
  /// A model that is one file is copied into the case. Anything else stays where it is, so that the
  /// case follows a kernel as it is edited.
  bool copied;
};

struct NewCase {
  CaseFile model;
  std::optional<CaseFile> against;
  /// Where the outputs come from.
  std::string oracle;
  std::string note;
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  /// Further files that were read, and must not be replaced.
  std::vector<std::string> sources;
};

/// Writes all of it or nothing.
void write_case(const std::string& folder, const NewCase& made);

/// Runs a file, and keeps the inputs and outputs as a case. Returns whether the inputs are random.
bool record_case(const std::string& folder, const std::string& file, const MachineChoice& machine,
                 std::span<const std::string> input_arguments, const Notify& notify);

/// `path` as seen from `folder`, with links resolved.
std::string relative_path(const std::string& path, const std::string& folder);

}  // namespace tilesim
