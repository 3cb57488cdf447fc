#pragma once

#include "compiler/graph/dialect.h"

namespace tilesim::onnx {

/// Operators on real numbers, whose quantized forms are QDQ groups.
const Dialect& dialect();

}  // namespace tilesim::onnx
