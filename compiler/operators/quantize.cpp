#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

namespace {

using enum DataType;

void requantize(OperatorContext& op) {
  require_quantized("input", op.input_type(0), {int8, uint8, int16});
  require_quantized("output", op.output_type(), {int8, uint8, int16});
  const Quantization& input = op.input_type(0).quantization;
  const Numerics numerics(op);
  const double ratio = double{input.scale()} / op.output_type().quantization.scale();
  const Primitive rescale({.opcode = Opcode::vconvert, .round = numerics.rounding()},
                          ConvertBlock{input.zero_point(), numerics.output_stage(ratio)});
  const Tile x = op.input(0);
  map(op.emission(), rescale, op.output(), {x});
}

/// Divides by the scale, rounds, and then adds the zero point.
void quantize_floats(OperatorContext& op) {
  require_scales("output", op.output_type(), {int8, uint8, int16});
  Emission& emission = op.emission();
  const Instruction round{.opcode = Opcode::vconvert,
                          .round = Numerics(op).rounding(Rounding::away)};
  const ConvertBlock shared_zero{0, {.zero = op.output_type().quantization.zero_point()}};
  const QuantizationTiles constants = quantization_tiles(emission, op.output_type());
  const std::vector<Tile> inputs = constants.after(op.input(0));
  VectorPass pass(emission, op.output(), inputs, std::ssize(inputs));
  const size_t scratch = pass.add_scratch(float32);
  pass.run([&](const Visit& visit) {
    const Tile& quotient = visit.scratch[scratch];
    emission.elementwise(Instruction{.opcode = Opcode::vdiv}, quotient,
                         {visit.inputs[0], visit.inputs[1]});
    if (!constants.zero_points) {
      return emission.elementwise({round, shared_zero}, visit.output, {quotient});
    }
    emission.elementwise(round, quotient.as(int32), {quotient});
    emission.elementwise(Instruction{.opcode = Opcode::vadd}, visit.output,
                         {quotient.as(int32), visit.inputs[2]});
  });
}

}  // namespace

void lower_quantize(OperatorContext& op) {
  require_type("the input", op.input_type(0).element, {float32, int8, uint8, int16});
  require_shape("output", op.output_type(), op.input_type(0).shape);
  if (op.input_type(0).element == float32) return quantize_floats(op);
  requantize(op);
}

}  // namespace tilesim
