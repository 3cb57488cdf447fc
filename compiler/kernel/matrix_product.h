#pragma once

#include "compiler/kernel/convolution.h"

namespace tilesim {

/// output[..., m, n] is the sum over k of input[..., m, k] weights[..., n, k], and the axes in
/// front broadcast. The weights may have any strides; the other two have adjacent channels.
void multiply_matrices(KernelBuilder& builder, const BufferView& output, const BufferView& input,
                       const BufferView& weights, const Summation& sum);

}  // namespace tilesim
