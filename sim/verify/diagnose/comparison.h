#pragma once

// One tensor as it was found, beside what it should be.

#include "sim/verify/reference/reference.h"

namespace tilesim {

/// How far a value may be from the expected one. NaN equals NaN, and the two zeros are equal.
struct Tolerance {
  int64_t lsb = 0;
  double atol = 0;
  double rtol = 0;

  [[nodiscard]] bool admits(Real found, Real expected, DataType type) const;
};

struct ComparedElement {
  Real found = 0;
  Real expected = 0;
  /// Of the first input, where that goes element by element with the result.
  Real input = 0;
  bool wrong = false;
  /// Of the real result, where that is known.
  bool tie = false;
  bool saturated = false;
};

struct TensorComparison {
  TensorComparison(TensorType type, int64_t alignment)
      : type(std::move(type)), alignment(alignment) {}

  /// Appends the elements of one or more runs, and returns them.
  std::span<ComparedElement> add(ByteView found, ByteView expected, const Tolerance& tolerance);

  [[nodiscard]] int64_t wrong_count() const;
  [[nodiscard]] size_t first_wrong() const;
  /// "3 of 240 elements"
  [[nodiscard]] std::string extent() const;

  TensorType type;
  int64_t alignment;
  /// The type of the elements' `input`, if they have one.
  std::optional<TensorType> input;
  std::vector<ComparedElement> elements;
};

/// Where the wrong elements lie, as far as chance would not put them there, and how they are wrong.
std::string pattern_of(const TensorComparison& comparison);

/// "code 7, real 0.5", or a plain number, for an element in row-major order.
std::string value_text(const TensorType& type, size_t element, Real stored);

/// "real arithmetic gives code 2.5, and rounding 2 to 3"
std::string bound_text(const TensorType& type, const Expected& exact);

/// A line of a diagnosis.
std::string detail(std::string_view label, std::string_view text);

/// The lines that give the first wrong element. `run` names its run, if there are several.
std::string first_wrong_text(const TensorComparison& comparison, std::string_view run);

}  // namespace tilesim
