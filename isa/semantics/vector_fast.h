#pragma once

// Elementwise arithmetic from 8 bits to 8 bits on the SIMD kernels. Each function returns false,
// having written nothing, if some value could outgrow the kernels; the general path then runs.

#include "isa/semantics/semantics.h"

namespace tilesim {

bool try_fast_unary(const Execution& execution, int32_t src_zero, bool absolute,
                    const OutputStage& output);
bool try_fast_binary(const Execution& execution, const BinaryBlock& block);

/// Whether the rescale kernel can finish with this stage into `type`.
bool fits_rescale_kernel(const OutputStage& output, DataType type);

}  // namespace tilesim
