#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"

namespace tilesim {

/// A centred code is exact in float32, so the one multiplication gives the nearest float.
void lower_dequantize(OperatorContext& op) {
  using enum DataType;
  const TensorType& input = op.input_type(0);
  require_scales("input", input, {int8, uint8, int16});
  require_type("the output", op.output_type().element, {float32});
  require_shape("output", op.output_type(), input.shape);

  Emission& emission = op.emission();
  const Primitive centre({.opcode = Opcode::vconvert},
                         ConvertBlock{input.quantization.zero_point()});
  const QuantizationTiles constants = quantization_tiles(emission, input);
  const std::vector<Tile> inputs = constants.after(op.input(0));
  VectorPass(emission, op.output(), inputs, std::ssize(inputs)).run([&](const Visit& visit) {
    if (constants.zero_points) {
      const Tile centred = visit.output.as(int32);
      emission.elementwise(Instruction{.opcode = Opcode::vsub}, centred,
                           {visit.inputs[0], visit.inputs[2]});
      emission.elementwise(Instruction{.opcode = Opcode::vconvert}, visit.output, {centred});
    } else {
      emission.elementwise(centre, visit.output, {visit.inputs[0]});
    }
    emission.elementwise(Instruction{.opcode = Opcode::vmul}, visit.output,
                         {visit.output, visit.inputs[1]});
  });
}

}  // namespace tilesim
