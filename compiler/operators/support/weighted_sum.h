#pragma once

#include "compiler/lowering/convolution.h"
#include "compiler/operators/support/context.h"

namespace tilesim {

/// Completes and lowers a convolution whose tiles and window are set, for an operator whose inputs
/// are data, weights and an optional bias. `channel_axis` is the weights' axis of output channels.
/// With `float_product`, TFLite multiplies the input and weight scales in float32.
void lower_weighted_sum(OperatorContext& op, Convolution convolution, int64_t channel_axis,
                        bool float_product);

/// The data, the weights and the output are all floats, all quantized, or plain integers that sum
/// into int32. The weights have `rank` axes.
void require_weights(const OperatorContext& op, size_t rank);

}  // namespace tilesim
