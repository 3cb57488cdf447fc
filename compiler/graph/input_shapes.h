#pragma once

// The shapes of a model's inputs, from what its file declares and what its user gives.

#include <vector>

#include "compiler/graph/open_sizes.h"
#include "isa/types/tensor.h"

namespace tilesim {

/// What a file says of a value's type.
struct Declared {
  struct Size {
    std::optional<int64_t> fixed;
    /// Open sizes with one symbol are equal. One without is called INPUT.AXIS.
    std::string symbol;
    /// What it is taken for, if it is a batch that nothing gives.
    int64_t usual = 1;
  };

  std::string name;
  /// Empty if the file leaves it out, or if there is a `problem` with it.
  std::optional<DataType> element;
  std::optional<std::vector<Size>> shape;
  std::string problem;

  /// Whether it has the name that exporters give the keys and values of earlier tokens.
  [[nodiscard]] bool is_past() const { return name.starts_with("past"); }

  [[nodiscard]] std::string size_name(size_t axis) const;
};

/// Throws an InputError that names the input if it would be too large.
Dims checked_input_shape(const Declared& input, std::span<const int64_t> sizes);

/// An array or null for each input; those at the end may be left out.
using GivenArrays = std::span<const Array* const>;
using GivenSizes = decltype(ImportOptions::dims);

struct InputShapes {
  /// Not yet checked, since a batch may still be taken apart.
  std::vector<std::vector<int64_t>> shapes;
  std::vector<OpenSize> open_sizes;
};

/// Gives each open size its value from the arrays or from `dims`. An array may have an axis of runs
/// in front, or lack a leading 1. Throws an InputError if two values differ, or if a size that is
/// no leading batch gets none.
InputShapes settle_input_shapes(std::span<const Declared> inputs, GivenArrays given,
                                const GivenSizes& dims);

}  // namespace tilesim
