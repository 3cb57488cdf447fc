// Each step is judged from the output that the step before it really gave, so only the cell state,
// which no tensor shows, carries its error along the sequence.

#include "sim/verify/reference/evaluation.h"

namespace tilesim::reference {
namespace {

enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

// TFLite's order of inputs. Weights and biases have one for each gate.
constexpr size_t kInputWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr std::array<size_t, 4> kPeepholes = {9, 10, SIZE_MAX, 11};
constexpr size_t kBiases = 12;
constexpr size_t kProjection = 16;
constexpr size_t kProjectionBias = 17;
constexpr size_t kOutputState = 18;
constexpr size_t kCellState = 19;
constexpr size_t kHiddenType = 24;

/// Row `row` of the weights times `data`.
template <class Number>
Number dot(const Operand& weights, size_t row, const std::vector<Number>& data) {
  Number sum;
  for (size_t i = 0; i < data.size(); ++i) {
    sum = sum + data[i] * Number::exactly(weights.stored[row * data.size() + i]);
  }
  return sum;
}

struct FloatCell {
  using Number = Float;
  using Numbers = std::vector<Float>;

  [[nodiscard]] Float gate_sum(Gate gate, size_t cell, const Numbers& x,
                               const Numbers& previous) const {
    return dot(op.input(kInputWeights + gate), cell, x) + op.input(kBiases + gate).real(cell) +
           dot(op.input(kRecurrentWeights + gate), cell, previous);
  }
  static Float with_peephole(Float sum, const Operand& weights, size_t cell, Float state) {
    return sum + weights.real(cell) * state;
  }
  static Float logistic(Float x) { return logistic_of(x); }
  static Float tanh(Float x) { return tanh_of(x); }
  static Float complement(Float gate) { return Float{1} - gate; }
  [[nodiscard]] Float next_state(Float state, Float forget, Float input, Float candidate) const {
    const Real clip = op.attributes<LstmAttributes>().cell_clip > 0
                          ? op.attributes<LstmAttributes>().cell_clip
                          : kRealInfinity;
    return larger(smaller(state * forget + input * candidate, {clip}), {-clip});
  }
  static Float hidden(Float state, Float gate) { return gate * tanh_of(state); }
  [[nodiscard]] Float projected(size_t row, const Numbers& hidden) const {
    const Float sum = dot(op.input(kProjection), row, hidden);
    return op.has_input(kProjectionBias) ? sum + op.input(kProjectionBias).real(row) : sum;
  }
  static Expected range(Float result) { return result.range(); }

  const Evaluation& op;
};

/// A gate's sum has 12 fraction bits, and the gate 15.
class IntegerCell {
 public:
  using Number = Expected;
  using Numbers = std::vector<Expected>;

  explicit IntegerCell(const Evaluation& op)
      : op_(op),
        hidden_(op.input(op.rules.lstm_of_operators && !op.has_input(kProjection) ? kOutputState
                                                                                  : kHiddenType)),
        state_step_(std::ldexp(1.0L, power_of_two(op.input(kCellState).scale()).value())),
        // Before a projection TFLite negates it, which decides where the hidden state is clamped.
        hidden_zero_(zero_at(hidden_.type, 0) * (op.has_input(kProjection) ? -1 : 1)) {}

  [[nodiscard]] Expected gate_sum(Gate gate, size_t cell, const Numbers& x,
                                  const Numbers& previous) const {
    const Operand& weights = op_.input(kInputWeights + gate);
    const Operand& recurrent = op_.input(kRecurrentWeights + gate);
    const Expected from_input =
        scaled(dot(weights, cell, x) + op_.input(kBiases + gate).stored[cell], weights.scale(),
               op_.input(0).scale(), 0x1p-12F);
    const Expected from_output =
        scaled(dot(recurrent, cell, shifted(previous, -zero_at(op_.input(kOutputState).type, 0))),
               recurrent.scale(), op_.input(kOutputState).scale(), 0x1p-12F);
    return word(word(from_input) + (op_.rules.lstm_of_operators ? word(from_output) : from_output));
  }
  [[nodiscard]] Expected with_peephole(const Expected& sum, const Operand& weights, size_t cell,
                                       const Expected& state) const {
    const auto step = static_cast<float>(state_step_);
    return word(sum + scaled(state * weights.stored[cell], weights.scale(), step, 0x1p-12F));
  }
  /// Half of `tanh`'s error, and one unit for the halving.
  static Expected logistic(const Expected& x) {
    const auto curve = [](Real at) { return kOne / (1 + std::exp(-at * 0x1p-12L)); };
    return clamped(whole(widened(rising(curve, x), kTanhError / 2 + 1)), 0, INT16_MAX);
  }
  static Expected tanh(const Expected& x, Real step = 0x1p-12L) {
    const auto curve = [&](Real at) { return kOne * std::tanh(at * step); };
    return word(whole(widened(rising(curve, x), kTanhError)));
  }
  static Expected complement(const Expected& gate) {
    return Expected{kOne, INT16_MAX, INT16_MAX} - gate;
  }
  [[nodiscard]] Expected next_state(const Expected& state, const Expected& forget,
                                    const Expected& input, const Expected& candidate) const {
    const bool multiplies = op_.rules.lstm_of_operators;
    const Expected kept = word(multiplies ? scaled(state * forget, 0x1p-15F, 1, 1)
                                          : whole(op_.shifted(state * forget * (1 / kOne))));
    const Expected added =
        word(multiplies ? scaled(input * candidate, 0x1p-30F, 1, op_.input(kCellState).scale())
                        : whole(op_.shifted(input * candidate * (0x1p-30L / state_step_))));
    const Real clip =
        std::trunc(op_.attributes<LstmAttributes>().cell_clip / op_.input(kCellState).scale());
    if (clip <= 0) return word(kept + added);
    const Real limit = std::min<Real>(clip, INT16_MAX);
    return clamped(kept + added, -limit, limit);
  }
  [[nodiscard]] Expected hidden(const Expected& state, const Expected& gate) const {
    const Expected steps = scaled(gate * tanh(state, state_step_), 0x1p-30F, 1, hidden_.scale());
    return clamped(steps + hidden_zero_, DataType::int8);
  }
  [[nodiscard]] Expected projected(size_t row, const Numbers& hidden) const {
    const Operand& weights = op_.input(kProjection);
    const Operand& target = op_.input(kOutputState);
    const Real bias = op_.has_input(kProjectionBias) ? op_.input(kProjectionBias).stored[row] : 0;
    const Expected steps = scaled(dot(weights, row, shifted(hidden, -hidden_zero_)) + bias,
                                  weights.scale(), hidden_.scale(), target.scale());
    return clamped(steps + zero_at(target.type, 0), DataType::int8);
  }
  static Expected range(const Expected& result) { return result; }

 private:
  static constexpr Real kOne = 0x1p15L;
  /// In units of 2^-15. Newton's last step rounds by 12, and the 3 of the exponential and the 1 of
  /// adding it to one count twice. The int16 operators' table errs by less.
  static constexpr Real kTanhError = 20;

  static Expected word(const Expected& x) { return clamped(x, DataType::int16); }

  static Numbers shifted(Numbers all, Real offset) {
    for (Expected& one : all) one = one + offset;
    return all;
  }

  /// x a b / step
  [[nodiscard]] Expected scaled(const Expected& x, float a, float b, float step) const {
    return whole(rescaled(x, op_.function_factor(a, b, step), op_.rounding()));
  }

  const Evaluation& op_;
  const Operand& hidden_;
  Real state_step_;
  Real hidden_zero_;
};

template <class Cell>
class Recurrence {
 public:
  using Number = Cell::Number;
  using Numbers = Cell::Numbers;

  explicit Recurrence(const Evaluation& op) : op_(op), cell_{op} {}

  void run() const {
    const Dims& shape = op_.output.shape;
    const size_t time_axis = op_.attributes<LstmAttributes>().time_major ? 0 : 1;
    const Operand& sequence = op_.input(0);
    const int64_t cells = op_.input(kRecurrentWeights + kOutputGate).type.shape[0];
    const std::optional<Operand> given = op_.fed_back();

    const Rows sequences(shape.part(0, 2), time_axis);
    for (int64_t batch = 0; batch < sequences.size(); ++batch) {
      Numbers states = row_of(op_.input(kCellState), batch, cells);
      Numbers previous = row_of(op_.input(kOutputState), batch, shape[2]);
      for (const int64_t row : sequences[batch]) {
        const Numbers x = row_of(sequence, row, sequence.type.shape[2], zero_at(sequence.type, 0));
        previous = step(x, previous, states);
        for (int64_t i = 0; i < shape[2]; ++i)
          op_.put(row * shape[2] + i, Cell::range(previous[i]));
        if (given) previous = row_of(*given, row, shape[2]);
      }
      for (int64_t i = 0; i < cells; ++i) op_.put(batch * cells + i, Cell::range(states[i]), 1);
    }
  }

 private:
  static Numbers row_of(const Operand& x, int64_t row, int64_t length, Real zero = 0) {
    Numbers all;
    for (const int64_t i : counting(length, row * length)) {
      all.push_back(Number::exactly(x.stored[i] - zero));
    }
    return all;
  }

  Numbers step(const Numbers& x, const Numbers& previous, Numbers& states) const {
    Numbers hidden;
    for (size_t i = 0; i < states.size(); ++i) {
      const auto gate = [&](Gate which) {
        const Number sum = cell_.gate_sum(which, i, x, previous);
        if (which == kCellGate) return Cell::tanh(sum);
        const size_t peephole = kPeepholes.at(which);
        return Cell::logistic(op_.has_input(peephole)
                                  ? cell_.with_peephole(sum, op_.input(peephole), i, states[i])
                                  : sum);
      };
      const Number forget = gate(kForgetGate);
      const Number input =
          op_.has_input(kInputWeights + kInputGate) ? gate(kInputGate) : Cell::complement(forget);
      states[i] = cell_.next_state(states[i], forget, input, gate(kCellGate));
      hidden.push_back(cell_.hidden(states[i], gate(kOutputGate)));
    }
    if (!op_.has_input(kProjection)) return hidden;
    Numbers projected;
    for (size_t i = 0; i < previous.size(); ++i) projected.push_back(cell_.projected(i, hidden));
    return projected;
  }

  const Evaluation& op_;
  const Cell cell_;
};

}  // namespace

void evaluate_unidirectional_sequence_lstm(const Evaluation& op) {
  if (is_float(op.output.element)) return Recurrence<FloatCell>(op).run();
  Recurrence<IntegerCell>(op).run();
}

}  // namespace tilesim::reference
