#pragma once

// round(sum x factor) with the product in float64, bit for bit, on a machine without that type.

#include "compiler/kernel/vector_expression.h"

namespace tilesim {

/// A scale that, with ties away from zero, gives the same for every sum up to `largest_sum` whose
/// result is up to `largest_result`. Most factors have one for 8-bit results.
std::optional<Scale> equivalent_scale(double factor, int64_t largest_sum, int64_t largest_result);

/// For any factors, one for all or one for each position on the last axis. It is exact for sums
/// under 2^48. `output` has no scale of its own.
Value rescale_as_float64(Value sums, std::span<const double> factors, const OutputStage& output,
                         DataType result);

}  // namespace tilesim
