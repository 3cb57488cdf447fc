#pragma once

#include "compiler/kernel/convolution_nest.h"

namespace tilesim {

/// A depthwise convolution on the vector unit, a tap at a time, with the matrix unit's results.
void convolve_on_vector(Emission& emission, const Convolution& conv, ConvolutionNest loops);

}  // namespace tilesim
