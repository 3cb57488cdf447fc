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

/// Whether the sanitizer watches each run. A finding is then a fault; without it, a program runs as
/// it would on hardware.
enum class Sanitize : bool { off, on };

}  // namespace tilesim::api
