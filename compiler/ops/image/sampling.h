#pragma once

// Where a resize reads its input. That depends on the shapes alone, so the compiler works it out
// and turns it into strides.

#include <vector>
#include "compiler/graph/attributes.h"
#include "compiler/kernel/buffer_view.h"

namespace tilesim {

/// An output position is (1 - weight) of the input at `low`, and `weight` of that at `high`.
struct Tap {
  int64_t low;
  int64_t high;
  float weight = 0;
};

/// One axis of a resize. Neither size is 0.
struct Resampling {
  int64_t input;
  int64_t output;
  Sampling::Grid grid;
  float factor;  // 0 stands for the ratio of the sizes
  bool rounded_step;

  [[nodiscard]] std::vector<Tap> nearest_taps(Sampling::Nearest rule) const;
  [[nodiscard]] std::vector<Tap> linear_taps(DataType element) const;
};

/// The bits of a rounded step, and so of the weights, for signed codes.
inline constexpr int kWeightBits = 10;

/// Evenly spaced runs of output positions. Those of a run read the same input, and that moves on
/// evenly from run to run. The views have two axes in place of `axis`: the run, and its positions.
struct Band {
  int64_t first;
  int64_t low;
  int64_t high;
  int64_t length = 1;
  int64_t runs = 1;
  int64_t output_step = 0;
  int64_t input_step = 0;

  [[nodiscard]] BufferView targets(const BufferView& output, size_t axis) const;
  [[nodiscard]] BufferView lows(const BufferView& input, size_t axis) const;
  [[nodiscard]] BufferView highs(const BufferView& input, size_t axis) const;
};

/// Covers each output position once. A simple ratio of sizes takes a few bands, and none takes more
/// than two for each input position.
std::vector<Band> bands_of(std::span<const Tap> taps);

/// An axis of a tensor, with a tap for each of its new positions.
struct SampledAxis {
  size_t index;
  std::vector<Tap> taps;
  std::vector<Band> bands = bands_of(taps);

  /// How many bits after the point hold every weight, or one more than `kWeightBits`.
  [[nodiscard]] int weight_bits() const;
};

}  // namespace tilesim
