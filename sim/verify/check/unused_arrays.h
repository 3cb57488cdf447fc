#pragma once

#include "sim/verify/check/case.h"
#include "sim/verify/check/checks.h"

namespace tilesim {

/// Throws an InputError for a file in the folder that looks like an input or an answer, and that
/// the case does not use.
void refuse_unused_arrays(const std::string& folder, const Case& stored,
                          const CheckOptions& options);

}  // namespace tilesim
