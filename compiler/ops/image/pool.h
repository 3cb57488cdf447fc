#pragma once

// What the pools share.

#include "compiler/kernel/pooling.h"
#include "compiler/ops/op_def.h"
#include "compiler/ops/support/image.h"

namespace tilesim {

/// The input and the first output of a pool are floats, plain integers of one type, or have one
/// scale each.
void check_pool(const OpView& op);
Shapes infer_pool(const OpView& op);
Pooling pooling_of(OperatorContext& op);

}  // namespace tilesim
