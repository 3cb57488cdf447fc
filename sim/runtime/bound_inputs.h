#pragma once

// From the arrays that a user gave to the bytes that a program takes.

#include "isa/program/program.h"
#include "sim/io/conversion.h"

namespace tilesim {

struct BoundInputs {
  Batch batch;
  bool random = false;
};

/// Data inputs are all given, or all random. They are converted to the inputs' types, but where
/// that changes a value, only if there is someone to `notify`. It takes the arrays out of `given`.
/// For runs without `values` it makes up no data, and only checks what is given.
BoundInputs bind_inputs(const Program& program, GivenInputs& given, const Notify& notify = {},
                        bool values = true);

/// Why the program would refuse each of the given arrays that it does not take.
std::vector<std::string> misfits(const Program& program, GivenInputs given);

}  // namespace tilesim
