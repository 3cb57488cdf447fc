#pragma once

#include "compiler/ops/support/context.h"

namespace tilesim {

/// TFLite's kernels for quantized data. `beta` is positive.
void integer_softmax(OperatorContext& op, float beta);
void integer_log_softmax(OperatorContext& op);

}  // namespace tilesim
