#pragma once

#include <string>
#include <vector>

namespace tilesim::api {

/// What `-c` and `--set` say on the command line.
struct Machine {
  /// A preset, or the path of a settings file.
  std::string config = "default";
  /// Changes to it, each as "KEY=VALUE".
  std::vector<std::string> settings = {};  // NOLINT(readability-redundant-member-init): optional
};

}  // namespace tilesim::api
