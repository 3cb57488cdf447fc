#pragma once

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"

namespace tilesim::tflite {

/// As the node's operator infers them, unless TFLite has a rule of its own. `list` is the one among
/// the node's options. Throws an InputError.
Shapes result_shapes(const OpView& op, Numbers list);

}  // namespace tilesim::tflite
