#pragma once

#include "compiler/graph/graph.h"
#include "compiler/import/onnx/model.h"

namespace tilesim::onnx {

/// Works out every tensor's type, for the open sizes that `given` and `dims` settle. The arrays
/// also fix the inputs that decide a shape. Throws an InputError for a model that is not sound.
/// What is only unsupported is left in the nodes' `problem`, for the compiler to report all at
/// once.
Graph import_model(Model model, GivenArrays given = {}, const GivenSizes& dims = {});

}  // namespace tilesim::onnx
