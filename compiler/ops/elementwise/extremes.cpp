// The larger or the smaller of two inputs.

#include "compiler/kernel/passes.h"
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

/// TFLite compares the codes, whatever the scales say.
void lower_extreme(OperatorContext& op, Opcode opcode) {
  require_elementwise(op, 2);
  if (op.is_tflite() && is_float(op.output_type().element)) {
    Formula formula(op.emission());
    const Value a = formula.read(op.input(0));
    const Value b = formula.read(op.input(1));
    return write_real(op, first_if(opcode == Opcode::vmax ? Comparison::gt : Comparison::lt, a, b));
  }
  const bool as_stored = op.is_tflite() || !holds_reals(op.output_type());
  if (!as_stored && !all_per_tensor(op, 2)) return lower_plain_binary(op, opcode);
  const std::vector<Tile> inputs = {op.input(0), op.input(1)};
  map(op.emission(), as_stored ? Instruction{.opcode = opcode} : rescaling(op, opcode), op.output(),
      inputs);
}

}  // namespace

void lower_maximum(OperatorContext& op) { lower_extreme(op, Opcode::vmax); }
void lower_minimum(OperatorContext& op) { lower_extreme(op, Opcode::vmin); }

}  // namespace tilesim
