#pragma once

// Images as the units take them: batch, rows, columns, channels. An image with its channels first
// is only a view of that, and one with a single spatial axis has one row.

#include "compiler/kernel/pooling.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// The order of axes that takes the second, the channels, to the end.
Dims channels_last_order(size_t rank);

/// These all take filters too. The first throws an InputError for a rank that is not accepted.
Dims image_shape(const OperatorContext& op, std::string_view role, const TensorType& type);
Tile input_image(OperatorContext& op, size_t i = 0);
Tile output_image(OperatorContext& op);
Tile as_image(const OperatorContext& op, const Tile& tile);

/// The window that the attributes describe over the first input, with `taps` rows and columns.
/// The output must have that many positions, and `channels`.
Window checked_window(const OperatorContext& op, Pair taps, int64_t channels);

/// The input, the first output and the window of a pool. They are floats, plain integers of one
/// type, or have one scale each.
Pooling checked_pooling(OperatorContext& op);

}  // namespace tilesim
