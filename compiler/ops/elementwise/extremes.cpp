// The larger or the smaller of two inputs.

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

/// Rounding keeps the order, so each input can go to the output's steps first.
Primitive rescaling(const OperatorContext& op, Opcode opcode) {
  const Numerics numerics(op);
  const auto stage = [&](size_t i) {
    const Quantization& input = op.input_type(i).quantization;
    return InputStage{input.zero_point(), numerics.scale(numerics.factor(input.scale()))};
  };
  return {{.opcode = opcode, .round = numerics.rounding()},
          BinaryBlock{stage(0), stage(1), 0, numerics.output_stage(1)}};
}

void lower_extreme(OperatorContext& op, Opcode opcode) {
  if (op.dialect().nan == NanRule::never_displaces && is_float(op.output_type().element)) {
    VectorExpression expression(op.builder());
    const Value a = expression.read(op.input(0));
    const Value b = expression.read(op.input(1));
    return write_real(op, first_if(opcode == Opcode::vmax ? Comparison::gt : Comparison::lt, a, b));
  }
  const bool as_stored = op.dialect().ignores_scales || !holds_reals(op.output_type());
  if (!as_stored && !all_per_tensor(op, 2)) return lower_plain_binary(op, opcode);
  const std::vector<BufferView> inputs = {op.input(0), op.input(1)};
  map(op.builder(), as_stored ? Instruction{.opcode = opcode} : rescaling(op, opcode), op.output(),
      inputs);
}

void lower_maximum(OperatorContext& op) { lower_extreme(op, Opcode::vmax); }
void lower_minimum(OperatorContext& op) { lower_extreme(op, Opcode::vmin); }

}  // namespace

OpDef define_maximum() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_maximum,
          .grouping = Grouping::any,
          .tflite = {"MAXIMUM", 4}};
}

OpDef define_minimum() {
  return {.accepts = kEveryEncoding,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_minimum,
          .grouping = Grouping::any,
          .tflite = {"MINIMUM", 4}};
}

}  // namespace tilesim
