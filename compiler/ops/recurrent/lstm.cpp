// The products with the input do not depend on earlier steps, so each gate's are one matrix product
// over the whole sequence. Each step then multiplies the previous output, and updates the cells.

#include "compiler/kernel/matrix_product.h"
#include "compiler/ops/op_def.h"
#include "compiler/ops/recurrent/lstm_cell.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/sigmoid_table.h"

namespace tilesim {
namespace {

using enum DataType;
using enum LstmLayer::Input;

/// A matrix, with what becomes of its sums.
struct Dense {
  BufferView weights;
  Summation sum;
};

class Lstm {
 public:
  explicit Lstm(OperatorContext& op)
      : op_(op), builder_(op.builder()), layer_(op, Numerics(op).rules()) {}

  void run() {
    const BufferView output = op_.output_permuted({0, 1, 2});
    if (output.elements() == 0) return;
    prepare_steps();
    const BufferView sequence = op_.input_permuted(kSequence, {0, 1, 2});
    std::array<BufferView, 4> from_input;
    for (const LstmLayer::Gate gate : layer_.gates) {
      from_input.at(gate) = temporary(int16, sequence.shape.part(0, 2));
      Dense dense = gate_matrix(LstmLayer::input_of(kInputWeights, gate), kSequence);
      dense.sum.bias = op_.input(LstmLayer::input_of(kBiases, gate), {layer_.cells});
      multiply(from_input.at(gate), sequence, dense);
    }

    BufferView previous = op_.input(kOutputState, {layer_.batch, layer_.outputs});
    views_.old_state = op_.input(kCellState, {layer_.batch, layer_.cells});
    for (int64_t step = 0; step < layer_.steps; ++step) {
      for (const LstmLayer::Gate gate : layer_.gates) {
        views_.gates.at(gate).from_input = at_step(from_input.at(gate), step);
        multiply(views_.gates.at(gate).from_output, previous, recurrent_.at(gate));
      }
      previous = at_step(output, step);
      if (!layer_.projects) views_.hidden = previous;
      const bool is_result = step + 1 == layer_.steps && op_.output_count() > 1;
      views_.new_state = is_result ? op_.output_at(1) : states_.at(step % 2);
      update_cells(op_, layer_, views_);
      views_.old_state = views_.new_state;
      if (layer_.projects) multiply(previous, views_.hidden, projection_);
    }
  }

 private:
  void prepare_steps() {
    for (BufferView& state : states_) state = temporary(int16, {layer_.batch});
    const bool of_operators = !layer_.floats && Numerics(op_).rules().lstm_of_operators;
    if (of_operators) views_.sigmoids = sigmoid_table(builder_);
    for (const LstmLayer::Gate gate : layer_.gates) {
      views_.gates.at(gate).from_output = temporary(of_operators ? int16 : int32, {layer_.batch});
      if (!layer_.peepholes || gate == LstmLayer::kCellGate) continue;
      views_.gates.at(gate).peephole = op_.input(LstmLayer::input_of(kPeepholes, gate));
    }
    if (layer_.projects) prepare_projection();
    for (const LstmLayer::Gate gate : layer_.gates) {
      recurrent_.at(gate) = gate_matrix(LstmLayer::input_of(kRecurrentWeights, gate), kOutputState);
    }
  }

  void prepare_projection() {
    views_.hidden = temporary(int8, {layer_.batch});
    projection_.weights = op_.input(kProjectionWeights);
    if (!layer_.floats) {
      const Quantization& to = quantization(kOutputState);
      projection_.sum = rescaling(kProjectionWeights, kHiddenType, to.scale());
      projection_.sum.block.src_zero = layer_.hidden_zero_point;
      projection_.sum.block.output.zero = to.zero_point();
    }
    if (!op_.has_input(kProjectionBias)) return;
    projection_.sum.bias = op_.input(kProjectionBias, {layer_.outputs});
  }

  /// A column for each cell. `codes` is its type in an integer layer.
  BufferView temporary(DataType codes, const Dims& rows) {
    return builder_.temporary(layer_.floats ? float32 : codes, rows.followed_by({layer_.cells}));
  }

  [[nodiscard]] const Quantization& quantization(size_t input) const {
    return op_.input_type(input).quantization;
  }

  [[nodiscard]] Summation rescaling(size_t weights, size_t data, float result_scale) const {
    const Numerics numerics(op_);
    const double factor = numerics.function_factor(quantization(weights).scale(),
                                                   quantization(data).scale(), result_scale);
    return {.block = {quantization(data).zero_point(), 0, {numerics.scale(factor)}},
            .rounding = numerics.rounding(),
            .accumulator = numerics.accumulator()};
  }

  Dense gate_matrix(size_t weights, size_t data) {
    if (layer_.floats) return {op_.input(weights)};
    return {op_.input(weights), rescaling(weights, data, 1.0F / (1 << kGateFractionBits))};
  }

  void multiply(const BufferView& output, const BufferView& input, const Dense& dense) {
    multiply_matrices(builder_, output, input, dense.weights, dense.sum);
  }

  [[nodiscard]] BufferView at_step(const BufferView& sequence, int64_t step) const {
    return sequence.slice(layer_.time_axis, step, 1).permuted({layer_.time_axis == 0 ? 1 : 0, 2});
  }

  OperatorContext& op_;
  KernelBuilder& builder_;
  const LstmLayer layer_;
  std::array<BufferView, 2> states_;  // which the steps write in turn
  CellViews views_;
  std::array<Dense, 4> recurrent_;
  Dense projection_;
};

void check_lstm(const OpView& op) {
  const LstmLayer layer(op);
  if (op.output_count() == 1 || op.output_type().bytes() > 0) return;
  throw InputError("its result has shape {}; accepted: sizes from 1",
                   bracketed(op.output_type().shape));
}

/// Its state has the size that the file stores, so that fixes its batch. A second result is the
/// last state of its cells.
Shapes infer_lstm(const OpView& op) {
  const Dims& sequence = op.input_shape(kSequence, 3);
  const int64_t batch = sequence[op.attributes<LstmAttributes>().time_major ? 1 : 0];
  const Dims& recurrent =
      op.input_shape(LstmLayer::input_of(kRecurrentWeights, LstmLayer::kOutputGate), 2);
  const int64_t outputs = recurrent[1];
  const Dims& state = op.input_shape(kOutputState);
  Shapes shapes = {Dims{sequence[0], sequence[1], outputs}};
  if (op.output_count() > 1) shapes.push_back({batch, recurrent[0]});
  if (state.product() == batch * outputs) return shapes;
  throw InputError("the output state has shape {}; accepted: {}", bracketed(state),
                   bracketed(Dims{batch, outputs}));
}

void lower_lstm(OperatorContext& op) { Lstm(op).run(); }

}  // namespace

OpDef define_unidirectional_sequence_lstm() {
  return {.accepts = kQuantized8 | kFloat,
          .most_inputs = 25,
          .most_outputs = 2,
          .attributes = LstmAttributes(),
          .check = check_lstm,
          .infer = infer_lstm,
          .lower = lower_lstm,
          .mixing = Mixing::any,
          .tflite = {"UNIDIRECTIONAL_SEQUENCE_LSTM", 4}};
}

}  // namespace tilesim
