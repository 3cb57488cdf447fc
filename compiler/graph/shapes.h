#pragma once

// Rules for shapes, which operators infer with and importers apply. Each throws an InputError with
// what it found and what is accepted.

#include "compiler/graph/attributes.h"
#include "isa/types/dims.h"

namespace tilesim {

/// The shape that two shapes broadcast to.
Dims broadcast_shape(const Dims& a, const Dims& b);

/// Of a matrix product.
Dims product_shape(const Dims& left, const Dims& right, const MatMulAttributes& attributes);

/// The axes that are left of an input when its rows of `depth` elements are weighed.
Dims weighed_rows(const Dims& shape, int64_t depth, bool keep_dims);

/// A negative axis counts from the end.
size_t checked_axis(int64_t axis, const Dims& shape);

/// The axes of `shape`, each once.
Dims checked_permutation(std::span<const int64_t> axes, const Dims& shape);

/// What a reduction over some axes leaves. An axis may be named twice.
struct ReducedShape {
  ReducedShape(const Dims& shape, std::span<const int64_t> axes);

  Dims with_ones;
  Dims without;
  int64_t count = 1;  // of the elements in each result

  [[nodiscard]] const Dims& result(bool keep_dims) const { return keep_dims ? with_ones : without; }
};

/// The positions that Python's `begin:end:step` takes of `size`.
struct Stretch {
  Stretch(int64_t size, int64_t begin, int64_t end, int64_t step);

  int64_t first;
  int64_t count;
  int64_t step;
};

/// How a window slides along one axis of an image.
struct Slide {
  int64_t input;
  int64_t output;
  int64_t taps;
  int64_t step = 1;
  int64_t dilation = 1;
  int64_t pad = 0;  // before the image

  /// Where a tap of an output position lies in the image; it may be outside.
  [[nodiscard]] int64_t position(int64_t out, int64_t tap) const {
    return out * step + tap * dilation - pad;
  }
};

/// Rows, then columns.
using Window = std::array<Slide, 2>;

/// For `axis` 0, the rows, or 1, the columns.
Slide slide_of(int64_t input, int64_t taps, const Sliding& sliding, size_t axis);

}  // namespace tilesim
