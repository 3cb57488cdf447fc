#pragma once

// Writing cases.

#include "sim/verify/check/checks.h"

namespace tilesim {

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
  /// Where the outputs come from. Another oracle's case is never replaced.
  std::string oracle;
  std::string note;
  /// Without any, the folder keeps those that it has.
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  ImportOptions importing;
  Tolerance tolerance;
  /// Further files that were read, and must not be replaced.
  std::vector<std::string> sources;
  std::string run_list;
  /// Only if the order of the inputs does not say what they are for.
  std::vector<std::string> input_names;
};

/// Writes all of it or nothing.
void write_case(const std::string& folder, const NewCase& made);

/// Runs a file, and keeps the inputs and outputs as a case. Without inputs in the options, it takes
/// those of the folder. Returns whether they are random.
bool record_case(const std::string& folder, const std::string& file, CheckOptions options);

}  // namespace tilesim
