#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"

namespace tilesim {

/// A centred code is exact in float32, so the one multiplication gives the nearest float.
void lower_dequantize(OperatorContext& op) {
  using enum DataType;
  const TensorType& input = op.input_type(0);
  require_quantized("input", input, {int8, uint8, int16});
  require_type("the output", op.output_type().element, {float32});
  require_shape("output", op.output_type(), input.shape);

  Emission& emission = op.emission();
  const Primitive centre({.opcode = Opcode::vconvert},
                         ConvertBlock{input.quantization.zero_point()});
  const std::vector<Tile> inputs = {float_constant(emission, "scale", input.quantization.scale()),
                                    op.input(0)};
  VectorPass(emission, op.output(), inputs, 2).run([&](const Visit& visit) {
    emission.elementwise(centre, visit.output, {visit.inputs[1]});
    emission.elementwise(Instruction{.opcode = Opcode::vmul}, visit.output,
                         {visit.output, visit.inputs[0]});
  });
}

}  // namespace tilesim
