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
  Sparsity sparsity = Sparsity::none;
  /// Whether the sums go through the output stage.
  bool finishes = true;
  /// Whether the weights are codes, which are widened as they enter the array.
  bool widens = false;
  /// As they lie in the scratchpad, if they are codes or are packed.
  std::optional<int> weight_bits;
  int64_t sum_bytes = 4;

  [[nodiscard]] int64_t pixels() const { return height * width; }
  /// How many weights of a tap the array takes.
  [[nodiscard]] int64_t kept_depth() const {
    return std::min(depth, ceil_div(depth, kSparseGroup) * kept_of_four(sparsity));
  }
  [[nodiscard]] bool floats() const { return is_float(type); }
};

/// The matrix unit's operands have ports of their own, so bank conflicts are left out.
Cost matrix_cost(const MatrixWork& work, const Settings& machine);

}  // namespace tilesim
