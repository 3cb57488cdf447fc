#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Removes each copy whose source nothing else reads, if strides let the source's writers write
/// straight to the destination. So the parts of a concatenation are computed in place, and so is
/// an output that is only a view.
void fold_copies(KernelModule& module);

}  // namespace tilesim
