#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"

namespace tilesim {
namespace {

/// Scales are positive, so they cannot change a sign. Of a quantized input the result is the raw
/// -1, 0 or 1, and its type must say so: any other encoding takes a QUANTIZE of its own.
void check_sign(const OpView& op) {
  require_alike(op);
  const TensorType& input = op.input_type(0);
  const TensorType& output = op.output_type();
  if (!input.quantization.scales.empty() && output != raw_sign_type(output.shape)) {
    throw InputError("the output is {} with scales {} and zero points {}; accepted: int8, 1 and 0",
                     name_of(output.element), bracketed(output.quantization.scales),
                     bracketed(output.quantization.zero_points));
  }
}

void lower_sign(OperatorContext& op) {
  const TensorType& input = op.input_type(0);
  const TensorType& output = op.output_type();
  VectorExpression expression(op.builder());
  if (input.quantization.scales.empty()) {
    return write_real(op, unary(Opcode::vsign, read_real(expression, op, 0)));
  }
  const Instruction sign{.opcode = Opcode::vsign};
  const Value codes = expression.read(op.input(0));
  expression.write(
      op.output(),
      input.quantization.per_tensor()
          ? expression.apply({sign, SignBlock{input.quantization.zero_point()}}, output.element,
                             {codes})
          : expression.apply(sign, output.element, {centred(codes, input, DataType::int16)}));
  expression.build();
}

}  // namespace

OpDef define_sign() {
  return {.accepts = kEveryEncoding,
          .check = check_sign,
          .infer = infer_same,
          .lower = lower_sign,
          .grouping = Grouping::sign,
          .tflite = {"SIGN", 2},
          .onnx = "Sign"};
}

}  // namespace tilesim
