#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/wrapping.h"

namespace tilesim {
namespace {

void lower_abs(OperatorContext& op) {
  if (!all_per_tensor(op)) {
    VectorExpression expression(op.builder());
    const Value x = read_real(expression, op, 0);
    if (x.type == DataType::int64) {
      return write_real(op, wrapping(Opcode::vmul, x, unary(Opcode::vsign, x)));
    }
    // The lowest int32 must get out of its type in order to wrap back.
    const DataType wide = is_float(x.type) ? DataType::float32 : DataType::int64;
    return write_real(op, expression.apply(Instruction{.opcode = Opcode::vabs}, wide, {x}));
  }
  const Quantization& input = op.input_type(0).quantization;
  const Numerics numerics(op);
  const Primitive absolute(
      {.opcode = Opcode::vabs, .round = numerics.rounding()},
      AbsBlock{input.zero_point(), numerics.output_stage(numerics.factor(input.scale()))});
  const BufferView x = op.input(0);
  map(op.builder(), absolute, op.output(), {x});
}

}  // namespace

OpDef define_abs() {
  return {.accepts = kEveryEncoding,
          .check = check_unary,
          .infer = infer_same,
          .lower = lower_abs,
          .grouping = Grouping::any,
          .tflite = {"ABS", 5},
          .onnx = "Abs"};
}

}  // namespace tilesim
