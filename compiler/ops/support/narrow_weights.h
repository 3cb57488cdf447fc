#pragma once

// Float weights that a model stores as codes, or as narrower floats, stay that narrow in memory.

#include "compiler/kernel/convolution.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// How codes become weights: a scale and a zero point for each output channel, and for each block
/// of so many input channels.
struct WeightCodes {
  int64_t block = INT32_MAX;
  /// Each has a row of blocks for every output channel, or one for all.
  Array scales;
  std::optional<Array> zeros;

  /// Stores the scales. The channels may repeat, as the groups of a transposed filter do.
  [[nodiscard]] Widening widening(KernelBuilder& builder, int64_t channels) const;
};

/// The narrower constant that input `i` was widened from, if any.
std::optional<TensorId> narrow_origin(const OperatorContext& op, size_t i);

/// If the second input was folded from something narrower that a convolution can read, that takes
/// its place. Returns how to widen it, unless the matrix unit takes it as it is.
std::optional<WeightCodes> take_narrow_weights(OperatorContext& op, int64_t channel_axis);

}  // namespace tilesim
