#pragma once

// The logistic function and tanh of an integer LSTM, bit for bit as gemmlowp defines them for
// int16. Results have 15 fraction bits. A table of either would take 64 KiB even with its symmetry.

#include "compiler/kernel/vector_expression.h"

namespace tilesim {

Value gate_logistic(Value x, int32_t fraction_bits);
/// For 9 to 15 fraction bits.
Value gate_tanh(Value x, int32_t fraction_bits);

}  // namespace tilesim
