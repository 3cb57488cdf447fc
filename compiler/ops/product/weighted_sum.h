#pragma once

#include "compiler/ops/support/narrow_weights.h"

namespace tilesim {

/// The arithmetic of an operator whose inputs are data, weights and an optional bias. They and the
/// output are all floats, all quantized, or plain integers that sum into int32.
class WeightedSum {
 public:
  /// TFLite's runtimes give these different multipliers.
  enum class Kind : uint8_t { convolution, fully_connected, matrix_product };

  /// May put narrower weights in place of the second input.
  /// `channel_axis` is the weights' axis of output channels.
  WeightedSum(OperatorContext& op, Kind kind, int64_t channel_axis);

  /// For so many output channels, each a sum of up to `terms` products. It includes the fused
  /// activation, except for floats.
  [[nodiscard]] Summation summation(int64_t channels, int64_t terms) const;
  /// The whole operator, if it is one convolution. Its views and its window are set.
  void lower(Convolution convolution) const;

 private:
  [[nodiscard]] bool multiplies_scales_in_float32() const;
  [[nodiscard]] Wide largest_sum(int64_t terms) const;
  [[nodiscard]] bool rounds_as_float64() const;
  [[nodiscard]] std::vector<double> factors() const;
  [[nodiscard]] std::vector<Scale> scales(Wide largest) const;
  void add_output_stage(Summation& sum, int64_t channels, int64_t terms) const;

  OperatorContext& op_;
  Kind kind_;
  const TensorType& input_;
  const TensorType& weights_;
  std::optional<WeightCodes> codes_;
  /// The sums leave the matrix unit as they are, since no multiplier gives the right results.
  bool rescales_later_ = false;
};

/// Checks the encodings. `channel_axis` is as above.
void check_weighted_sum(const OpView& op, int64_t channel_axis);

/// The second input has `rank` axes, and is not empty.
void require_filter(const OpView& op, size_t rank);

}  // namespace tilesim
