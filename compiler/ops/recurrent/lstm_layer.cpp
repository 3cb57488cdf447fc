#include "compiler/ops/recurrent/lstm_layer.h"

#include <cmath>

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"

namespace tilesim {
namespace {

using enum DataType;
using enum LstmLayer::Gate;
using enum LstmLayer::Input;

constexpr std::array kGateNames = {"input", "forget", "cell", "output"};

/// `codes` is its type in an integer layer. There, biases are int32 and their scale is implied.
void require_tensor(const LstmLayer& layer, std::string_view role, const TensorType& type,
                    const Dims& shape, DataType codes) {
  require_shape(role, type, shape);
  if (!layer.floats && codes != int32) return require_quantized(role, type, {codes});
  require_type(fmt::format("the {}", role), type.element, {layer.floats ? float32 : int32});
}

/// TFLite ignores the zero points of weights and of the cell state.
void require_symmetric(const LstmLayer& layer, std::string_view role, const TensorType& type,
                       const Dims& shape, DataType codes) {
  require_tensor(layer, role, type, shape, codes);
  if (layer.floats || type.quantization.zero_point() == 0) return;
  throw InputError("the {} has zero point {}; accepted: 0", role, type.quantization.zero_point());
}

void require_gate(const OpView& op, const LstmLayer& layer, LstmLayer::Gate gate) {
  const auto role = [&](std::string_view part) {
    return fmt::format("{} gate's {}", kGateNames.at(gate), part);
  };
  const auto type = [&](LstmLayer::Input first) {
    return op.input_type(LstmLayer::input_of(first, gate));
  };
  const int64_t cells = layer.cells;
  require_symmetric(layer, role("input matrix"), type(kInputWeights),
                    {cells, op.input_type(kSequence).shape[2]}, int8);
  require_symmetric(layer, role("recurrent matrix"), type(kRecurrentWeights),
                    {cells, layer.outputs}, int8);
  require_tensor(layer, role("bias"), type(kBiases), {cells}, int32);
  if (layer.peepholes && gate != kCellGate) {
    require_symmetric(layer, role("peephole"), type(kPeepholes), {cells}, int16);
  }
}

/// Refuses inputs that the rest of the layer has no use for.
void require_no_strays(const OpView& op, const LstmLayer& layer) {
  const auto refuse = [&](size_t input, std::string_view missing) {
    if (!op.has_input(input)) return;
    throw InputError("it has input {} but no {}; accepted: both or neither", input, missing);
  };
  for (const LstmLayer::Gate gate : {kInputGate, kForgetGate, kCellGate, kOutputGate}) {
    if (op.has_input(LstmLayer::input_of(kNormWeights, gate))) {
      throw InputError("it has layer normalization; accepted: gates without");
    }
    if (!layer.peepholes) refuse(LstmLayer::input_of(kPeepholes, gate), "output peephole");
  }
  for (const size_t input : {kRecurrentWeights, kPeepholes, kBiases}) {
    if (layer.coupled) refuse(input, "input matrix for the input gate");
  }
  if (!layer.projects) refuse(kProjectionBias, "projection matrix");
}

int32_t fraction_bits_of(float cell_scale) {
  const int32_t bits = -exponent_of(cell_scale).value_or(0);
  if (bits >= 9 && bits <= 15) return bits;
  throw InputError("the cell state has scale {}; accepted: a power of two from 2^-15 to 2^-9",
                   cell_scale);
}

/// A state may have any shape with the right number of elements.
Dims state_shape(const TensorType& state, const Dims& usual) {
  return state.shape.product() == usual.product() ? state.shape : usual;
}

}  // namespace

LstmLayer::LstmLayer(const OpView& op)
    : floats(is_float(op.input_type(kSequence).element)),
      coupled(!op.has_input(input_of(kInputWeights, kInputGate))),
      peepholes(op.has_input(input_of(kPeepholes, kOutputGate))),
      projects(op.has_input(kProjectionWeights)),
      gates{kInputGate, kForgetGate, kCellGate, kOutputGate},
      time_axis(op.attributes<LstmAttributes>().time_major ? 0 : 1) {
  if (coupled) gates.erase(gates.begin());
  const TensorType& sequence = op.input_type(kSequence);
  const TensorType& recurrent = op.input_type(input_of(kRecurrentWeights, kOutputGate));
  require_rank("input", sequence, 3);
  require_rank("output gate's recurrent matrix", recurrent, 2);
  steps = sequence.shape[time_axis];
  batch = sequence.shape[1 - time_axis];
  cells = recurrent.shape[0];
  outputs = projects ? recurrent.shape[1] : cells;

  require_no_strays(op, *this);
  require_tensor(*this, "input", sequence, sequence.shape, int8);
  for (const Gate gate : gates) require_gate(op, *this, gate);
  if (projects) {
    require_symmetric(*this, "projection matrix", op.input_type(kProjectionWeights),
                      {outputs, cells}, int8);
  }
  if (op.has_input(kProjectionBias)) {
    require_tensor(*this, "projection's bias", op.input_type(kProjectionBias), {outputs}, int32);
  }
  const TensorType& output_state = op.input_type(kOutputState);
  const TensorType& cell_state = op.input_type(kCellState);
  require_tensor(*this, "output state", output_state, state_shape(output_state, {batch, outputs}),
                 int8);
  require_symmetric(*this, "cell state", cell_state, state_shape(cell_state, {batch, cells}),
                    int16);
  require_tensor(*this, "output", op.output_type(),
                 sequence.shape.part(0, 2).followed_by({outputs}), int8);
  if (const float clip = op.attributes<LstmAttributes>().cell_clip; clip < 0 || std::isnan(clip)) {
    throw InputError("cell_clip is {}; accepted: from 0", clip);
  }
  if (floats) return;

  cell_fraction_bits = fraction_bits_of(cell_state.quantization.scale());
  if (peepholes && outputs != cells) {  // TFLite's kernel takes the wrong length for them
    throw InputError("it has integer peepholes, and projects {} cells to {}; accepted: as many",
                     cells, outputs);
  }
}

LstmLayer::LstmLayer(const OpView& op, const TfliteRules& rules) : LstmLayer(op) {
  if (floats) return;
  const Input hidden = rules.lstm_of_operators && !projects ? kOutputState : kHiddenType;
  if (!op.has_input(hidden) || !op.input_type(hidden).quantization.per_tensor()) {
    throw InputError(
        "its hidden state has no scale; accepted: 5 intermediates, with one in the last");
  }
  hidden_scale = op.input_type(hidden).quantization.scale();
  // Before a projection TFLite negates it, which decides where the hidden state is clamped.
  hidden_zero_point = op.input_type(hidden).quantization.zero_point() * (projects ? -1 : 1);
}

}  // namespace tilesim
