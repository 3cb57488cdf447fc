#pragma once

#include "compiler/import/tflite/model.h"

namespace tilesim::tflite {

/// The operators that are accepted only as arithmetic on shapes.
inline constexpr std::array<std::string_view, 3> kShapeArithmetic = {"FILL", "REDUCE_PROD",
                                                                     "SHAPE"};

/// Gives each result the shape that follows from the model's inputs, and folds the nodes that
/// compute a shape. A node whose inputs do not suit it gets a `problem`.
Graph infer_shapes(Model model);

}  // namespace tilesim::tflite
