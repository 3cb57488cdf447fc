#pragma once

#include "sim/check/case.h"
#include "sim/check/checks.h"

namespace tilesim {

/// Throws an InputError for a file in the folder that looks like an input or an answer, and that
/// the case does not use.
void refuse_unused_arrays(const std::string& folder, const Case& stored,
                          const CheckOptions& options);

}  // namespace tilesim
