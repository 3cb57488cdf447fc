#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// The same values on every host: any code of an integer type, or a float from -1 to 1.
Array random_array(const TensorType& type, uint64_t seed);

/// The same for an input of a program, within its `range`.
Array random_input(const TensorDecl& input, uint64_t seed);

}  // namespace tilesim
