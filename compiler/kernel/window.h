#pragma once

// A sliding window within a nest, whose output positions and taps are each a loop.

#include "compiler/graph/shapes.h"
#include "compiler/kernel/nest.h"

namespace tilesim {

inline Index window_index(const Slide& slide, size_t output_loop, size_t tap_loop) {
  return {{{output_loop, slide.step}, {tap_loop, slide.dilation}}, -slide.pad};
}

/// The image position at which a visit's input tile starts.
inline int64_t window_origin(const Slide& slide, const Visit& visit, size_t output_loop,
                             size_t tap_loop) {
  return std::clamp<int64_t>(slide.position(visit.start[output_loop], visit.start[tap_loop]), 0,
                             slide.input);
}

}  // namespace tilesim
