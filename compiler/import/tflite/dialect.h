#pragma once

#include "compiler/graph/dialect.h"

namespace tilesim::tflite {

/// The arithmetic of TFLite's reference kernels, and only the types that they have.
const Dialect& dialect();

}  // namespace tilesim::tflite
