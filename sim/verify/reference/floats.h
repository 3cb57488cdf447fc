#pragma once

// Running error analysis of a float program.

#include <span>

#include "isa/types/data_type.h"
#include "sim/verify/reference/expected.h"

namespace tilesim::reference {

/// The relative error of one rounding to float32.
inline constexpr Real kRounding = 0x1p-24L;
inline constexpr Real kLargestFloat = std::numeric_limits<float>::max();
/// Below it, a function's intermediate results may lose bits or vanish.
inline constexpr Real kUnderflow = 1e-37L;

/// A real value, and how far from it the machine's float can be. Each operation passes on the
/// errors of its operands, and adds that of rounding its result to float32.
struct Float {
  Real value = 0;
  Real error = 0;

  static Float exactly(Real value) { return {value}; }

  /// Adds half a unit in the last place, unless the value is known to be one of `type`. A value
  /// that is sure to overflow becomes an infinity.
  [[nodiscard]] Float rounded(DataType type = DataType::float32) const;
  [[nodiscard]] Expected range() const;
};

Float operator-(Float a);
Float operator+(Float a, Float b);
Float operator-(Float a, Float b);
Float operator*(Float a, Float b);
Float operator/(Float a, Float b);
Float square_root(Float a);
/// NaN wins.
Float larger(Float a, Float b);
Float smaller(Float a, Float b);

/// sum + a[0] b[0] + a[1] b[1] + ..., as those operations give it, but many times more quickly.
Float with_products(Float sum, std::span<const float> a, std::span<const float> b);

/// A result that has been through so many roundings, each in proportion to its size.
Float after_roundings(Real value, Real count);

Float exp_of(Float x);
Float log_of(Float x);
Float logistic_of(Float x);
Float tanh_of(Float x);

}  // namespace tilesim::reference
