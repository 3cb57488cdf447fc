#pragma once

#include "isa/config/settings.h"
#include "isa/timing/cost.h"
#include "isa/types/data_type.h"

namespace tilesim {

/// What the array's time depends on. A depthwise result has a `depth` of 1.
struct MatrixWork {
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t taps;
  int64_t depth;
  bool depthwise;
  DataType type = DataType::int8;  // the wider of the two operands'
  /// Whether the sums go through the output stage.
  bool finishes = true;
  /// Whether the weights are codes, which are widened as they enter the array.
  bool widens = false;
  /// As they lie in the scratchpad, if they are codes or are packed.
  std::optional<int> weight_bits;

  [[nodiscard]] int64_t pixels() const { return height * width; }
  [[nodiscard]] bool floats() const { return is_float(type); }
};

/// The matrix unit's operands have ports of their own, so bank conflicts are left out.
Cost matrix_cost(const MatrixWork& work, const Settings::Matrix& array);

}  // namespace tilesim
