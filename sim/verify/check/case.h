#pragma once

// A folder with case.json, input_N.npy and output_N.npy.

#include "sim/io/case_folder.h"
#include "sim/runtime/session.h"
#include "sim/verify/diagnose/comparison.h"

namespace tilesim {

/// The paths are ready to open.
struct Case {
  /// A model, a program or assembly text. It is empty if the folder names none.
  std::string model;
  /// The model that a kernel should compute.
  std::optional<std::string> against;
  Tolerance tolerance;
  std::vector<std::string> inputs;
  /// For each input, or for none if they go in order.
  std::vector<std::string> input_names;
  std::vector<std::string> outputs;
  ImportOptions importing;
  bool is_onnx_test = false;

  /// As "[NAME=]PATH".
  [[nodiscard]] std::vector<std::string> input_arguments() const;
  /// The case's own, where a user has `given` none.
  [[nodiscard]] ImportOptions importing_unless(ImportOptions given) const;
  /// `model` with the case's inputs. The options are those of `against`, if there is one.
  [[nodiscard]] Session load(const MachineChoice& machine, const ImportOptions& options) const;
};

/// Any other folder has only its arrays, which are exact.
Case read_case(const std::string& folder);

/// `path` as seen from `folder`, with links resolved.
std::string relative_path(const std::string& path, const std::string& folder);

/// Whether the folder is a Hugging Face model's, and no case.
bool is_checkpoint(const std::string& folder);

}  // namespace tilesim
