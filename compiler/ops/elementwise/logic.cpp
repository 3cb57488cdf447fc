// Making truth values, combining them, and choosing by them.

#include "compiler/kernel/passes.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// TFLite rounds each real number to a multiple of 1/256, so close ones are equal. Their difference
/// saturates, which keeps its sign.
Value compare_bytes(Formula& formula, OperatorContext& op, Comparison test) {
  require_quantized("input 1", op.input_type(1), {op.input_type(0).element});
  const Numerics numerics(op);
  const auto stage = [&](size_t i) {
    const Quantization& input = op.input_type(i).quantization;
    return InputStage{input.zero_point(), numerics.scale(input.scale())};
  };
  const Value a = formula.read(op.input(0));
  const Value difference = staged(Opcode::vsub, a, formula.read(op.input(1)),
                                  {stage(0), stage(1), 8}, numerics.rounding(), int8);
  return compare(test, difference, zero_like(difference));
}

Value comparison(Formula& formula, OperatorContext& op, Comparison test) {
  const TensorType& a = op.input_type(0);
  const TensorType& b = op.input_type(1);
  if (has_tflite_codes(op) && is_8_bit(a.element)) return compare_bytes(formula, op, test);
  if (holds_reals(a) != holds_reals(b)) {
    throw InputError("only one input is a plain integer; accepted: both or neither");
  }
  if (op.is_tflite()) require_type("the input 1", b.element, {a.element});
  const bool as_stored =
      op.is_tflite() || (a.quantization.per_tensor() && a.quantization == b.quantization);
  const auto read = [&](size_t i) {
    return as_stored ? formula.read(op.input(i)) : read_real(formula, op, i);
  };
  const Value first = read(0);
  return compare(test, first, read(1));
}

void lower_comparison(OperatorContext& op, Comparison test) {
  require_type("the output", op.output_type().element, {boolean});
  require_shape("output", op.output_type(),
                broadcast_shape(op.input_type(0).shape, op.input_type(1).shape));
  Formula formula(op.emission());
  const Value result = comparison(formula, op, test);
  formula.write(op.output(), result);
  formula.run();
}

void require_truth_values(const OperatorContext& op, size_t inputs) {
  require_type("the input", op.input_type(0).element, {boolean});
  require_elementwise(op, inputs);
}

void combine_truth_values(OperatorContext& op, Opcode opcode) {
  require_truth_values(op, 2);
  const std::vector<Tile> inputs = {op.input(0), op.input(1)};
  map(op.emission(), Instruction{.opcode = opcode}, op.output(), inputs);
}

/// The mask is viewed under `mask_shape`.
void choose(OperatorContext& op, const Dims& mask_shape) {
  require_type("the condition", op.input_type(0).element, {boolean});
  const TensorType& output = op.output_type();
  const Dims shape =
      broadcast_shape(mask_shape, broadcast_shape(op.input_type(1).shape, op.input_type(2).shape));
  // TFLite's converter mixes scalars with tensors of one element.
  if (shape.product() != 1 || output.shape.product() != 1) require_shape("output", output, shape);

  bool as_stored = output.quantization.scales.size() <= 1 || op.is_tflite();
  for (const size_t i : {1, 2}) {
    if (!op.is_tflite() && holds_reals(op.input_type(i)) != holds_reals(output)) {
      throw InputError(
          "only one of the input {} and the output is a plain integer; accepted: both or neither",
          i);
    }
    as_stored = keeps_codes(op, op.input_type(i)) && as_stored;
  }

  Formula formula(op.emission());
  const auto read = [&](size_t i) {
    return as_stored ? formula.read(op.input(i)) : read_real(formula, op, i);
  };
  const Value mask = formula.read(op.input(0).reshaped(mask_shape).value());
  const Value chosen = read(1);
  const Value result = select(mask, chosen, read(2));
  if (!as_stored) return write_real(op, result);
  formula.write(op.output(), result);
  formula.run();
}

}  // namespace

void lower_equal(OperatorContext& op) { lower_comparison(op, Comparison::eq); }
void lower_not_equal(OperatorContext& op) { lower_comparison(op, Comparison::ne); }
void lower_less(OperatorContext& op) { lower_comparison(op, Comparison::lt); }
void lower_less_equal(OperatorContext& op) { lower_comparison(op, Comparison::le); }
void lower_greater(OperatorContext& op) { lower_comparison(op, Comparison::gt); }
void lower_greater_equal(OperatorContext& op) { lower_comparison(op, Comparison::ge); }

void lower_logical_and(OperatorContext& op) { combine_truth_values(op, Opcode::vmin); }
void lower_logical_or(OperatorContext& op) { combine_truth_values(op, Opcode::vmax); }

void lower_logical_not(OperatorContext& op) {
  require_truth_values(op, 1);
  const Tile input = op.input(0);
  map(op.emission(), {{.opcode = Opcode::vconvert}, ConvertBlock{1, {{-1, 0}}}}, op.output(),
      {input});
}

/// A condition with one axis goes along the first axis of the data.
void lower_select(OperatorContext& op) {
  Dims mask_shape = op.input_type(0).shape;
  const size_t rank = op.input_type(1).shape.size();
  if (mask_shape.size() == 1 && rank > 1) {
    mask_shape = mask_shape.followed_by(Dims::filled(rank - 1, 1));
  }
  choose(op, mask_shape);
}

void lower_select_v2(OperatorContext& op) { choose(op, op.input_type(0).shape); }

}  // namespace tilesim
