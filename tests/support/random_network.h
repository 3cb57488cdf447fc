#pragma once

#include "tests/support/model.h"

namespace tilesim::test {

/// A few operators on images of odd sizes, in int8 or float32, with branches that join again. Some
/// results on the way are outputs too.
Model random_network(uint64_t seed);

/// The model's inputs, also if they are floats.
std::vector<Array> random_inputs_of(const Model& model);

}  // namespace tilesim::test
