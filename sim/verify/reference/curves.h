#pragma once

// The error analysis of TFLite's integer approximations. docs/operators/bounds.md derives it.

#include <functional>

#include "sim/verify/reference/fixed_point.h"

namespace tilesim::reference {

/// Of 1 / d by three Newton steps, in proportion: 17^-8, and 3 units of 2^-29 from the last step.
inline constexpr Real kReciprocalError = 0x1p-27L;
/// Of 1 / sqrt(x) by five steps from 1, which leave 1.3e-6 at x = 1/4, with under 2^-22 of
/// rounding.
inline constexpr Real kInverseRootError = 0x1p-19L;

/// A function from int16 to int16, as straight lines between 513 entries.
class Interpolation {
 public:
  /// `function` gives steps of the output for steps of the input. `rounding` is the relative error
  /// of one operation in the floats that fill the table.
  Interpolation(const std::function<Real(Real)>& function, Real rounding);

  /// The range of the result. The ideal is left to the caller.
  [[nodiscard]] Expected at(Real code) const;
  /// For a code that is itself in doubt, by a few at most.
  [[nodiscard]] Expected over(const Expected& codes, Real ideal) const;

 private:
  std::vector<Expected> entries_;
};

}  // namespace tilesim::reference
