#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

/// From float32 it divides by the scale and rounds; between integer types it rescales.
void lower_quantize(OperatorContext& op) {
  using enum DataType;
  const TensorType& input = op.input_type(0);
  require_type("the input", input.element, {float32, int8, uint8, int16});
  require_quantized("output", op.output_type(), {int8, uint8, int16});
  require_shape("output", op.output_type(), input.shape);
  const float scale = op.output_type().quantization.scale();
  const Numerics numerics(op);
  Emission& emission = op.emission();
  const Tile x = op.input(0);

  if (input.element != float32) {
    require_quantized("input", input, {input.element});
    const ConvertBlock block{input.quantization.zero_point(),
                             numerics.output_stage(double{input.quantization.scale()} / scale)};
    return map(emission, {{.opcode = Opcode::vconvert, .round = numerics.rounding()}, block},
               op.output(), {x});
  }
  const Primitive round({.opcode = Opcode::vconvert, .round = numerics.rounding(Rounding::away)},
                        ConvertBlock{0, {.zero = op.output_type().quantization.zero_point()}});
  VectorPass pass(emission, op.output(), {float_constant(emission, "scale", scale), x}, 2);
  const size_t quotient = pass.add_scratch(float32);
  pass.run([&](const Visit& visit) {
    emission.elementwise(Instruction{.opcode = Opcode::vdiv}, visit.scratch[quotient],
                         {visit.inputs[1], visit.inputs[0]});
    emission.elementwise(round, visit.output, {visit.scratch[quotient]});
  });
}

}  // namespace tilesim
