#pragma once

#include "compiler/lowering/nest.h"

namespace tilesim {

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
  [[nodiscard]] Index index(size_t output_loop, size_t tap_loop) const {
    return {{{output_loop, step}, {tap_loop, dilation}}, -pad};
  }
  /// The image position at which a visit's input tile starts.
  [[nodiscard]] int64_t origin(const Visit& visit, size_t output_loop, size_t tap_loop) const {
    return std::clamp<int64_t>(position(visit.start[output_loop], visit.start[tap_loop]), 0, input);
  }
};

/// Rows, then columns.
using Window = std::array<Slide, 2>;

}  // namespace tilesim
