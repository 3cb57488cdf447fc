#pragma once

// Arrays that were saved in another type than their input has.

#include "sim/io/inputs.h"

namespace tilesim {

/// Tells the user of something that was done for them.
using Notify = std::function<void(const std::string&)>;

/// Gives a raw file the input's type and shape, widens float16, and changes the width of integers
/// whose values fit. It leaves alone what is ambiguous: int8 against uint8, integers for floats,
/// and integers that are narrower than an input's codes.
void convert_exactly(StoredArray& given, const TensorType& wanted);

/// Quantizes real values, or rounds them to another type of float. Returns what was done, if
/// anything. Throws an InputError if nearly all would saturate.
std::optional<std::string> convert_reals(StoredArray& given, const TensorType& wanted);

}  // namespace tilesim
