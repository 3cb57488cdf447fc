#pragma once

// Which of the arrays that a user gives is for which input.

#include "sim/io/batch.h"

namespace tilesim {

using GivenInput = StoredArray;
/// An entry for each of a program's inputs.
using GivenInputs = std::vector<std::optional<GivenInput>>;

/// Reads one file whole.
GivenInput read_input(const std::string& path);

/// For a message about an array and the input that it was given for.
std::string input_place(const GivenInput& given, const std::string& name);

/// The position of a name among `names` and then `initializers`. Throws an InputError if it has
/// none.
size_t input_index(const std::string& name, std::span<const std::string> names,
                   std::span<const std::string> initializers);

/// Reads "[NAME=]PATH" arguments. Arrays without an input's name go to those that are left, in
/// order. Of an archive with such names, the other arrays are left out. The result has an entry for
/// each of `names`, and then for each of `initializers`. Large arrays come with a reader.
GivenInputs read_inputs(std::span<const std::string> arguments, std::span<const std::string> names,
                        std::span<const std::string> initializers = {});

}  // namespace tilesim
