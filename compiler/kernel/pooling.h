#pragma once

#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// A window over each channel of an image: batch, rows, columns, channels.
struct Pooling {
  BufferView input;
  BufferView output;
  Window window;
  /// With this, taps in the padding count as zeros, up to these positions. Otherwise they do not
  /// count, and an InputError says so if that leaves a window with none.
  std::optional<Pair> padding_end;
  int64_t zero = 0;  // as the output stores it
};

/// Reduces the taps that lie inside the image. A `vmean` divides by the number that count.
void pool(KernelBuilder& builder, const Pooling& pooling, const Primitive& reduction);

/// Divides each window's sum by the number of taps that count.
void average_floats(KernelBuilder& builder, const Pooling& pooling);

/// Finds the first maximum of each window. The output, of int64, gets the sum of that tap's row and
/// column within the window, each times its `pitch`.
void locate_maxima(KernelBuilder& builder, const Pooling& pooling, Pair pitch);

}  // namespace tilesim
