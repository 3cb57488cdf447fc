#pragma once

#include "compiler/graph/graph.h"
#include "compiler/onnx/model.h"

namespace tilesim::onnx {

/// Works out every tensor's type. `given` has an array or null for each of the model's inputs: they
/// fix its symbolic sizes, which are otherwise 1, and the inputs that decide a shape. Throws an
/// InputError for a model that is not sound. What is only unsupported is left in the nodes'
/// `problem`, for the compiler to report all at once.
Graph import_model(Model model, std::span<const Array* const> given = {});

}  // namespace tilesim::onnx
