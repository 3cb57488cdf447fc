#pragma once

// TFLite's int16 kernels of the logistic function and of tanh, which interpolate one table. Results
// have 15 fraction bits.

#include "compiler/kernel/vector_expression.h"

namespace tilesim {

BufferView sigmoid_table(KernelBuilder& builder);

/// `to_steps` takes x to steps of 1 / (3 2^12).
Value table_logistic(const BufferView& table, Value x, Scale to_steps);
Value table_tanh(const BufferView& table, Value x, Scale to_steps);

}  // namespace tilesim
