#pragma once

#include "compiler/kernel/convolution.h"

namespace tilesim {

/// Prunes constant weights as `numerics.prune` asks. If they then have a pattern that the array can
/// skip, it replaces them with blocks of bytes, sets `packed`, and returns the pattern.
Sparsity store_sparse(KernelBuilder& builder, Convolution& conv, int64_t depth);

}  // namespace tilesim
