#pragma once

#include "compiler/import/tflite/model.h"

namespace tilesim::tflite {

/// Gives each result the shape that follows from the model's inputs, folds the nodes that compute
/// a shape, and expands those that need it. A node whose inputs do not suit it gets a `problem`.
Graph infer_shapes(Model model);

}  // namespace tilesim::tflite
