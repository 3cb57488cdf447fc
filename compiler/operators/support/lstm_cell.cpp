#include "compiler/operators/support/lstm_cell.h"

#include "compiler/operators/support/fixed_point.h"
#include "compiler/operators/support/function.h"
#include "compiler/operators/support/gate_functions.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;
using enum Opcode;
using enum LstmLayer::Gate;
using enum LstmLayer::Input;

struct FloatCell {
  float clip;

  static Value add(Value a, Value b) { return a + b; }
  static Value peephole(LstmLayer::Gate /*gate*/, Value weights, Value state) {
    return weights * state;
  }
  static Value logistic(Value x) { return float_logistic(x); }
  static Value tanh(Value x) { return float_tanh(x); }
  static Value complement(Value gate) { return 1 - gate; }

  [[nodiscard]] Value next_state(Value state, Value forget, Value input, Value candidate) const {
    const Value kept = state * forget;
    const Value sum = kept + input * candidate;
    if (clip == 0) return sum;
    const Value capped = minimum(sum, state.formula->real(clip));
    return maximum(capped, state.formula->real(-clip));
  }
  static Value hidden(Value state, Value output) { return output * tanh(state); }
};

/// Gates are int16 with 15 fraction bits.
class IntegerCell {
 public:
  IntegerCell(const OperatorContext& op, const LstmLayer& layer)
      : op_(op), layer_(layer), numerics_(op), state_bits_(layer.cell_fraction_bits) {}

  static Value add(Value a, Value b) { return staged(vadd, a, b, {}, Rounding::even, int16); }
  [[nodiscard]] Value peephole(LstmLayer::Gate gate, Value weights, Value state) const {
    const float scale = op_.input_type(LstmLayer::input_of(kPeepholes, gate)).quantization.scale();
    const Scale factor =
        numerics_.scale(std::ldexp(double{scale}, kGateFractionBits - state_bits_));
    return staged(vmul, weights, state, {.output = {factor}}, numerics_.rounding(), int32);
  }
  static Value logistic(Value x) { return gate_logistic(x, kGateFractionBits); }
  static Value tanh(Value x) { return gate_tanh(x, kGateFractionBits); }
  static Value complement(Value gate) {
    return staged(gate, {INT16_MAX, {{-1, 0}}}, Rounding::even, int16);
  }

  [[nodiscard]] Value next_state(Value state, Value forget, Value input, Value candidate) const {
    const Rounding rounding = numerics_.rounding(Rounding::away);
    const Value kept = staged(vmul, state, forget, {.output = {{1, 15}}}, rounding, int16);
    const Value added =
        staged(vmul, input, candidate, {.output = {{1, 30 - state_bits_}}}, rounding, int16);
    const float steps =
        op_.attributes().cell_clip / op_.input_type(kCellState).quantization.scale();
    const auto clip = static_cast<int32_t>(std::min<float>(steps, INT16_MAX));
    const OutputStage limits = clip > 0 ? OutputStage{.min = -clip, .max = clip} : OutputStage{};
    return staged(vadd, kept, added, {.output = limits}, rounding, int16);
  }

  [[nodiscard]] Value hidden(Value state, Value output) const {
    const Quantization& to = op_.input_type(kHiddenType).quantization;
    const OutputStage stage{numerics_.scale(static_cast<float>(0x1p-30 / to.scale())),
                            layer_.hidden_zero_point};
    return staged(vmul, output, gate_tanh(state, state_bits_), {.output = stage},
                  numerics_.rounding(), int8);
  }

 private:
  const OperatorContext& op_;
  const LstmLayer& layer_;
  Numerics numerics_;
  int32_t state_bits_;
};

template <class Cell>
void update(Emission& emission, const LstmLayer& layer, const CellTiles& tiles, const Cell& cell) {
  Formula formula(emission);
  const auto gate_of = [&](LstmLayer::Gate gate, Value state) {
    const CellTiles::Gate& parts = tiles.gates.at(gate);
    const Value from_input = formula.read(parts.from_input);
    const Value sum = cell.add(from_input, formula.read(parts.from_output));
    if (gate == kCellGate) return cell.tanh(sum);
    if (!layer.peepholes) return cell.logistic(sum);
    return cell.logistic(cell.add(sum, cell.peephole(gate, formula.read(parts.peephole), state)));
  };
  const Value old_state = formula.read(tiles.old_state);
  const Value forget = gate_of(kForgetGate, old_state);
  const Value input = layer.coupled ? cell.complement(forget) : gate_of(kInputGate, old_state);
  const Value state = cell.next_state(old_state, forget, input, gate_of(kCellGate, old_state));
  const Value hidden = cell.hidden(state, gate_of(kOutputGate, state));
  formula.write(tiles.new_state, state);
  formula.write(tiles.hidden, hidden);
  formula.run();
}

}  // namespace

void update_cells(OperatorContext& op, const LstmLayer& layer, const CellTiles& tiles) {
  if (layer.floats)
    return update(op.emission(), layer, tiles, FloatCell{op.attributes().cell_clip});
  update(op.emission(), layer, tiles, IntegerCell(op, layer));
}

}  // namespace tilesim
