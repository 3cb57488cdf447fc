#pragma once

#include "compiler/graph/wiring.h"
#include "compiler/import/onnx/model.h"

namespace tilesim::onnx {

/// It has no constants.
Wiring wiring_of(const Model& model);

/// Leaves only that part. A new input has the type that the file declares, or else the one that the
/// nodes before it give, or else none. Throws an InputError for a bad cut.
void cut_out(Model& model, const ModelCut& cut);

}  // namespace tilesim::onnx
