#pragma once

#include "compiler/graph/graph.h"
#include "tflite_generated.h"

namespace tilesim {

/// Throws an InputError for a value that the graph cannot express.
Attributes read_options(const tfl::Operator& op, tfl::Builtin code);

}  // namespace tilesim
