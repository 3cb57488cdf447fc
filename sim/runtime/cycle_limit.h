#pragma once

#include <optional>
#include <string>

#include "models/interfaces/run_options.h"

namespace tilesim {

/// A limit that the user gave replaces those that stop an endless loop. Throws an InputError if it
/// is out of range.
RunOptions with_cycle_limit(RunOptions options, const std::optional<std::string>& cycles);

}  // namespace tilesim
