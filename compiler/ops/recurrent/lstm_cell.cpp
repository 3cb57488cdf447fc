#include "compiler/ops/recurrent/lstm_cell.h"

#include "compiler/ops/recurrent/gate_functions.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/sigmoid_table.h"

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
    const Value capped = minimum(sum, state.expression->real(clip));
    return maximum(capped, state.expression->real(-clip));
  }
  static Value hidden(Value state, Value output) { return output * tanh(state); }
};

/// Gates are int16 with 15 fraction bits.
class IntegerCell {
 public:
  IntegerCell(const OperatorContext& op, const LstmLayer& layer,
              const std::optional<BufferView>& table)
      : op_(op),
        layer_(layer),
        numerics_(op),
        state_bits_(layer.cell_fraction_bits),
        table_(table) {}

  static Value add(Value a, Value b) { return staged(vadd, a, b, {}, Rounding::even, int16); }
  [[nodiscard]] Value peephole(LstmLayer::Gate gate, Value weights, Value state) const {
    const float scale = op_.input_type(LstmLayer::input_of(kPeepholes, gate)).quantization.scale();
    const Scale factor =
        numerics_.scale(std::ldexp(double{scale}, kGateFractionBits - state_bits_));
    return staged(vmul, weights, state, {.output = {factor}}, numerics_.rounding(), int32);
  }
  [[nodiscard]] Value logistic(Value x) const {
    return table_ ? table_logistic(*table_, x, {3, 0}) : gate_logistic(x, kGateFractionBits);
  }
  [[nodiscard]] Value tanh(Value x, int32_t fraction_bits = kGateFractionBits) const {
    return table_ ? table_tanh(*table_, x, {3 << kGateFractionBits, fraction_bits})
                  : gate_tanh(x, fraction_bits);
  }
  static Value complement(Value gate) {
    return staged(gate, {INT16_MAX, {{-1, 0}}}, Rounding::even, int16);
  }

  [[nodiscard]] Value next_state(Value state, Value forget, Value input, Value candidate) const {
    const bool multiplies = numerics_.rules().lstm_of_operators;
    const float step = op_.input_type(kCellState).quantization.scale();
    const Rounding rounding = numerics_.rounding(multiplies ? Rounding::twice : Rounding::away);
    const Scale to_kept = multiplies ? numerics_.scale(0x1p-15) : Scale{1, 15};
    const Scale to_added =
        multiplies ? numerics_.scale(0x1p-30 / step) : Scale{1, 30 - state_bits_};
    const Value kept = staged(vmul, state, forget, {.output = {to_kept}}, rounding, int16);
    const Value added = staged(vmul, input, candidate, {.output = {to_added}}, rounding, int16);
    const float steps = op_.attributes<LstmAttributes>().cell_clip / step;
    const auto clip = static_cast<int32_t>(std::min<float>(steps, INT16_MAX));
    const OutputStage limits = clip > 0 ? OutputStage{.min = -clip, .max = clip} : OutputStage{};
    return staged(vadd, kept, added, {.output = limits}, rounding, int16);
  }

  [[nodiscard]] Value hidden(Value state, Value output) const {
    const OutputStage stage{
        numerics_.scale(numerics_.function_factor(0x1p-30F, 1, layer_.hidden_scale)),
        layer_.hidden_zero_point};
    return staged(vmul, output, tanh(state, state_bits_), {.output = stage}, numerics_.rounding(),
                  int8);
  }

 private:
  const OperatorContext& op_;
  const LstmLayer& layer_;
  Numerics numerics_;
  int32_t state_bits_;
  std::optional<BufferView> table_;
};

template <class Cell>
void update(KernelBuilder& builder, const LstmLayer& layer, const CellViews& views,
            const Cell& cell) {
  VectorExpression expression(builder);
  const auto gate_of = [&](LstmLayer::Gate gate, Value state) {
    const CellViews::Gate& parts = views.gates.at(gate);
    const Value from_input = expression.read(parts.from_input);
    const Value sum = cell.add(from_input, expression.read(parts.from_output));
    if (gate == kCellGate) return cell.tanh(sum);
    if (!layer.peepholes) return cell.logistic(sum);
    return cell.logistic(
        cell.add(sum, cell.peephole(gate, expression.read(parts.peephole), state)));
  };
  const Value old_state = expression.read(views.old_state);
  const Value forget = gate_of(kForgetGate, old_state);
  const Value input = layer.coupled ? cell.complement(forget) : gate_of(kInputGate, old_state);
  const Value state = cell.next_state(old_state, forget, input, gate_of(kCellGate, old_state));
  const Value hidden = cell.hidden(state, gate_of(kOutputGate, state));
  expression.write(views.new_state, state);
  expression.write(views.hidden, hidden);
  expression.build();
}

}  // namespace

void update_cells(OperatorContext& op, const LstmLayer& layer, const CellViews& views) {
  if (layer.floats)
    return update(op.builder(), layer, views, FloatCell{op.attributes<LstmAttributes>().cell_clip});
  update(op.builder(), layer, views, IntegerCell(op, layer, views.sigmoids));
}

}  // namespace tilesim
