#pragma once

#include "compiler/graph/graph.h"

namespace tilesim {

bool is_tflite_file(ByteView bytes);

/// Throws an InputError for a damaged file. What is sound but not supported is left in the nodes'
/// `problem`, for the compiler to report all at once.
Graph import_tflite(Bytes file);

}  // namespace tilesim
