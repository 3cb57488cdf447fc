#pragma once

#include "sim/verify/check/checks.h"
#include "sim/verify/trace/explanation.h"

namespace tilesim {

/// A kernel's failure with its findings: the repairs, then what the machine and the sanitizer have
/// `observed`, and without either, where the trace leads. A model's failure gets none.
Outcome annotated(Outcome failure, const Session& kernel, std::span<const Remark> observed,
                  const trace::Explanation& explanation);

}  // namespace tilesim
