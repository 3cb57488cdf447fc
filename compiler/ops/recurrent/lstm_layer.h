#pragma once

#include "compiler/graph/op_view.h"
#include "isa/config/tflite_rules.h"

namespace tilesim {

/// The sizes and the inputs of an LSTM node. The constructors check them all.
struct LstmLayer {
  enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };
  /// Positions among the node's inputs. Weights and biases have one for each gate.
  enum Input : uint8_t {
    kSequence = 0,
    kInputWeights = 1,
    kRecurrentWeights = 5,
    kPeepholes = 9,  // the cell gate has none
    kBiases = 12,
    kProjectionWeights = 16,
    kProjectionBias = 17,
    kOutputState = 18,
    kCellState = 19,
    kNormWeights = 20,
    kHiddenType = 24,  // empty; it has the quantization of the result before any projection
  };

  explicit LstmLayer(const OpView& op);
  /// Also reads the hidden state's quantization, whose place depends on the runtime.
  LstmLayer(const OpView& op, const TfliteRules& rules);

  static size_t input_of(Input first, Gate gate) {
    return size_t{first} + (first == kPeepholes && gate == kOutputGate ? kCellGate : gate);
  }

  bool floats;
  /// Without an input gate of its own, the layer lets in as much as it forgets.
  bool coupled;
  bool peepholes;
  bool projects;
  std::vector<Gate> gates;

  size_t time_axis;
  int64_t steps = 0;
  int64_t batch = 0;
  int64_t cells = 0;
  int64_t outputs = 0;
  // Of an integer layer.
  int32_t cell_fraction_bits = 0;
  float hidden_scale = 0;
  int32_t hidden_zero_point = 0;
};

}  // namespace tilesim
