#pragma once

#include <map>

#include "compiler/graph/graph.h"

namespace tilesim {

/// For each tensor that indices are made from: values with which all those indices are valid. In
/// ONNX that includes negative ones, which count from the end.
std::map<TensorId, Bounds> index_ranges(const Graph& graph);

}  // namespace tilesim
