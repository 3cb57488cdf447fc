#pragma once

#include "compiler/kernel/convolution_nest.h"

namespace tilesim {

/// As `run_nest`. If the weights are codes, the vector unit first widens each tile of them on chip,
/// and `body` sees the floats in their place.
void run_convolution_nest(Emission& emission, const Convolution& conv, const ConvolutionNest& loops,
                          const std::function<void(const Visit&)>& body);

}  // namespace tilesim
