#pragma once

#include "compiler/import/tflite/fields.h"
#include "isa/types/tensor.h"

namespace tilesim::tflite {

/// The elements of a sparse constant, with zeros where it stores none. Throws an InputError if the
/// layout does not fit the type or the values.
Bytes densified(const tfl::Sparsity& sparsity, const TensorType& type, ByteView values);

}  // namespace tilesim::tflite
