#pragma once

// Settings as TOML: the built-in presets and users' files.

#include <string>
#include <string_view>
#include <vector>

#include "isa/config/settings.h"

namespace tilesim {

std::vector<std::string_view> preset_names();

/// Applies a preset or a file, after whatever it extends. Keys that it leaves out keep their
/// values.
/// Returns the names of all that it read.
std::vector<std::string> apply_config(Settings& settings, const std::string& preset_or_path);

/// Every setting with its value, kind, unit, range and meaning, as a file that `apply_config`
/// reads.
std::string to_toml(const Settings& settings);

}  // namespace tilesim
