#pragma once

// Error analysis of integer arithmetic: multipliers and roundings.

#include "isa/settings/settings.h"
#include "sim/reference/expected.h"

namespace tilesim::reference {

/// A real factor, and the multiplier / 2^shift that the machine holds in its place.
struct Factor {
  Real real;
  Real held;
  int shift;

  /// The nearest to `given` with `bits` significant bits, at the top of a 31-bit multiplier.
  /// `given` is `real` as the source format works it out.
  static Factor nearest(Real real, Real given, int bits);
};

/// To a whole number: half a step either way, or for floor and trunc a step in their direction.
Expected rounded(Expected x, Rounding rounding);

/// x factor / divisor, rounded.
Expected rescaled(Expected x, const Factor& factor, Rounding rounding, Real divisor = 1);

Expected operator-(Expected a);
Expected operator+(Expected a, Expected b);
Expected larger(Expected a, Expected b);
Expected smaller(Expected a, Expected b);

/// Between limits that may have been rounded themselves. NaN gives the lower one.
Expected clamped(Expected x, Expected least, Expected most);

}  // namespace tilesim::reference
