#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

/// In TFLite, int16 data has int8 slopes.
void check_prelu(const OpView& op) {
  if (!op.dialect().one_element_type || op.input_type(0).element != DataType::int16)
    return check_binary(op);
  check_unary(op);
  require_quantized("slope", op.input_type(1), {DataType::int8});
}

/// Works out both branches, each with a rounding of its own, and selects.
void lower_prelu(OperatorContext& op) {
  VectorExpression expression(op.builder());
  if (!all_per_tensor(op, 2)) {
    const Value x = read_real(expression, op, 0);
    const Value sloped = x * read_real(expression, op, 1);
    return write_real(op, select(compare(Comparison::lt, x, expression.real(0)), sloped, x));
  }

  const Quantization& input = op.input_type(0).quantization;
  const Quantization& slopes = op.input_type(1).quantization;
  const DataType type = op.output_type().element;
  const Numerics numerics(op);
  const ConvertBlock rescale{input.zero_point(),
                             numerics.output_stage(numerics.factor(input.scale()))};
  const BinaryBlock multiply{
      .src = {input.zero_point()},
      .src2 = {slopes.zero_point()},
      .output = numerics.output_stage(numerics.factor(input.scale(), slopes.scale()))};

  const Value x = expression.read(op.input(0));
  const Value plain = expression.apply(
      {{.opcode = Opcode::vconvert, .round = numerics.rounding()}, rescale}, type, {x});
  const Value sloped =
      expression.apply({{.opcode = Opcode::vmul, .round = numerics.rounding()}, multiply}, type,
                       {x, expression.read(op.input(1))});
  const Value negative = compare(Comparison::lt, x, expression.integer(input.zero_point(), x.type));
  expression.write(op.output(), select(negative, sloped, plain));
  expression.build();
}

}  // namespace

OpDef define_prelu() {
  return {.accepts = kReal,
          .most_inputs = 2,
          .check = check_prelu,
          .infer = infer_broadcast,
          .lower = lower_prelu,
          .grouping = Grouping::any,
          .tflite = {"PRELU", 1},
          .onnx = "PRelu"};
}

}  // namespace tilesim
