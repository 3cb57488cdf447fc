#pragma once

#include "compiler/ops/support/context.h"

namespace tilesim {

// TFLite's kernels for quantized data. `beta` is positive.

void check_integer_softmax(const OpView& op);
void integer_softmax(OperatorContext& op, int64_t axis, float beta);

void check_integer_log_softmax(const OpView& op);
void integer_log_softmax(OperatorContext& op, int64_t axis);

}  // namespace tilesim
