#pragma once

// Hybrid operators have float data and quantized weights. They quantize their data as they run,
// by its own range, sum the products as integers, and scale the sums back.

#include "compiler/import/tflite/expansion.h"

namespace tilesim::tflite {

bool is_hybrid(const OpView& op);

/// Rows of floats that are multiplied by one matrix or several. They are quantized once, when the
/// first matrix of codes needs that.
class FloatRows {
 public:
  /// With `asymmetric`, the codes span a row's values and 0. Otherwise they span as much on both
  /// sides of 0.
  FloatRows(Expansion& x, TensorId values, bool asymmetric)
      : x_(x), values_(values), asymmetric_(asymmetric) {}

  TensorId times(TensorId weights, std::optional<TensorId> bias = {},
                 MatMulAttributes attributes = {{false, true}});

  /// The codes are less their zero point, and the scale has size 1 on the axes that share it.
  struct Quantized {
    TensorId codes;
    TensorId scale;
  };

 private:
  Expansion& x_;
  TensorId values_;
  bool asymmetric_;
  std::optional<Quantized> quantized_;
};

}  // namespace tilesim::tflite
