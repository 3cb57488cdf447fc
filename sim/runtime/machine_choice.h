#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/config/settings.h"

namespace tilesim {

/// What a user said about the machine: a preset or a file, then KEY=VALUE changes.
struct MachineChoice {
  std::optional<std::string> config;
  std::vector<std::string> changes;

  /// A config replaces all of `base` but its numerics, which belong to a program.
  [[nodiscard]] Settings applied_to(const Settings& base = default_settings()) const;
  [[nodiscard]] std::vector<std::string> files() const;
};

}  // namespace tilesim
