#pragma once

#include "compiler/graph/graph.h"

namespace tilesim {

/// The operators that are accepted only as arithmetic on shapes.
inline constexpr std::array<std::string_view, 3> kShapeArithmetic = {"FILL", "REDUCE_PROD",
                                                                     "SHAPE"};

/// A model that was converted with an open batch size works out some shapes as it runs, and stores
/// 1 for each size that was not known. This folds that arithmetic for the inputs' stored shapes,
/// and corrects the reshapes, batches and products after it. Any other stale shape is refused
/// later.
void resolve_computed_shapes(Graph& graph);

}  // namespace tilesim
