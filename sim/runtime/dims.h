#pragma once

#include <span>

#include "compiler/graph/open_sizes.h"

namespace tilesim {

/// `options` with the sizes of "NAME=N" arguments added. Throws an InputError for a bad one, and
/// for a name that it has already.
ImportOptions with_dims(ImportOptions options, std::span<const std::string> arguments);

}  // namespace tilesim
