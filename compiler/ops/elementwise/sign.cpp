#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"

namespace tilesim {

/// Scales are positive, so they cannot change a sign. Of a quantized input the result is the raw
/// -1, 0 or 1, and its type must say so: any other encoding takes a QUANTIZE of its own.
void lower_sign(OperatorContext& op) {
  require_elementwise(op);
  const TensorType& input = op.input_type(0);
  const TensorType& output = op.output_type();
  Formula formula(op.emission());
  if (input.quantization.scales.empty()) {
    return write_real(op, unary(Opcode::vsign, read_real(formula, op, 0)));
  }
  if (output != raw_sign_type(input.shape)) {
    throw InputError("the output is {} with scales {} and zero points {}; accepted: int8, 1 and 0",
                     name_of(output.element), bracketed(output.quantization.scales),
                     bracketed(output.quantization.zero_points));
  }
  const Instruction sign{.opcode = Opcode::vsign};
  const Value codes = formula.read(op.input(0));
  formula.write(op.output(), input.quantization.per_tensor()
                                 ? formula.apply({sign, SignBlock{input.quantization.zero_point()}},
                                                 output.element, {codes})
                                 : formula.apply(sign, output.element,
                                                 {centred(codes, input, DataType::int16)}));
  formula.run();
}

}  // namespace tilesim
