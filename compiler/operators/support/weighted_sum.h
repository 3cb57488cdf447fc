#pragma once

#include "compiler/lowering/convolution.h"
#include "compiler/operators/support/context.h"

namespace tilesim {

/// Completes and lowers a convolution whose tiles and window are set, for an operator whose inputs
/// are data, weights and an optional bias. `channel_axis` is the weights' axis of output channels.
/// With `float_product`, the input and weight scales are multiplied in float32, as TFLite does for
/// some operators and types.
void lower_weighted_sum(OperatorContext& op, Convolution convolution, int64_t channel_axis,
                        bool float_product);

/// The types of the data, the weights and the output agree, and the weights have `rank` axes.
void require_weights(const OperatorContext& op, size_t rank);

}  // namespace tilesim
