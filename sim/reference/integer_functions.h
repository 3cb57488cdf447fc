#pragma once

// TFLite's integer kernels for functions of one input, where they are no plain table.

#include <functional>

#include "sim/reference/evaluation.h"

namespace tilesim::reference {

Results interpolated_words(const Evaluation& op, const std::function<Real(Real)>& function);
Results logistic_of_words(const Evaluation& op);
Results tanh_of_words(const Evaluation& op);
Results rsqrt_of_bytes(const Evaluation& op);
Results hard_swish_of_bytes(const Evaluation& op);
Results leaky_relu_of_codes(const Evaluation& op);

}  // namespace tilesim::reference
