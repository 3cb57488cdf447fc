#pragma once

// Plain integers wrap around in both formats, while the vector unit saturates.

#include "compiler/kernel/vector_expression.h"

namespace tilesim {

/// `vadd`, `vsub` or `vmul`. The result may have a wider type, whose low bytes are the answer.
Value wrapping(Opcode opcode, Value a, Value b);

}  // namespace tilesim
