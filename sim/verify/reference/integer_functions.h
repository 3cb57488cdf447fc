#pragma once

// TFLite's integer kernels for functions of one input, where they are no plain table.

#include <functional>

#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {

void interpolated_words(const Evaluation& op, const std::function<Real(Real)>& function);
void logistic_of_words(const Evaluation& op);
void tanh_of_words(const Evaluation& op);
/// `curve` gives steps of the output.
void fixed_point_sigmoid(const Evaluation& op, Real (*curve)(Real));
void fixed_point_rsqrt(const Evaluation& op);
void hard_swish_of_bytes(const Evaluation& op);
void leaky_relu_of_codes(const Evaluation& op);

}  // namespace tilesim::reference
