#pragma once

#include "compiler/codegen/tile_instance.h"

namespace tilesim {

/// A tile of a depthwise convolution on the vector unit, a tap at a time, with the matrix unit's
/// results.
void emit_depthwise_on_vector(InstructionSelector& selector, const ContractionBody& body,
                              const TileInstance& tile);

}  // namespace tilesim
