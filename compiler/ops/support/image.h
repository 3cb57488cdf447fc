#pragma once

// Images as the units take them: batch, rows, columns, channels. An image with its channels first
// is only a view of that, and one with a single spatial axis has one row.

#include "compiler/graph/shapes.h"
#include "compiler/ops/support/context.h"

namespace tilesim {

/// The order of axes that takes the second, the channels, to the end.
Dims channels_last_order(size_t rank);

/// The order of axes that makes an image of the operator's tensors with so many.
Dims image_order(const OpView& op, size_t rank);

/// These all take filters too. The first throws an InputError for a rank that is not accepted.
Dims input_image_shape(const OpView& op, size_t i = 0);
Dims as_image(const OpView& op, const Dims& shape);
BufferView as_image(const OpView& op, const BufferView& view);
BufferView input_image(OperatorContext& op, size_t i = 0);
BufferView output_image(OperatorContext& op);

/// The shape of a result that is this image, and lies as the first input does.
Dims from_image(const OpView& op, const Dims& image);

/// The window of a convolution or a pool over its first input, with `taps` rows and columns.
Window window_of(const OpView& op, Pair taps);
/// The shape of a result with so many `channels` at each position of that window.
Dims slid_shape(const OpView& op, Pair taps, int64_t channels);

}  // namespace tilesim
