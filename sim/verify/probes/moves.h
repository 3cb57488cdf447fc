#pragma once

// The small changes to the inputs that take a result the last of the way to a tie.

#include "sim/verify/probes/inputs.h"

namespace tilesim::probes {

/// -1 below a tie, 0 at it and 1 above it. A multiplier may miss by a little what its scales mean.
inline int side_of(double miss) { return std::fabs(miss) < 0x1p-20 ? 0 : miss < 0 ? -1 : 1; }

struct Move {
  int64_t element;
  int64_t step;
  double effect;
};

/// An element in line with this one on some axis, and mostly near it.
int64_t neighbour_of(int64_t position, const Inputs& inputs, Random& random);

/// For each side, the set of up to 32 moves that leaves the least of a miss, with a bit for each.
std::array<uint32_t, 3> nearest_sets(std::span<const Move> moves, double miss);

}  // namespace tilesim::probes
