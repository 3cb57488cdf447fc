#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

void lower_abs(OperatorContext& op) {
  require_8_bit(op);
  require_shape("output", op.output_type(), op.input_type(0).shape);
  const Quantization& input = op.input_type(0).quantization;
  const Numerics numerics(op);
  const float ratio = input.scale() / op.output_type().quantization.scale();
  const Primitive absolute({.opcode = Opcode::vabs, .round = numerics.rounding()},
                           AbsBlock{input.zero_point(), numerics.output_stage(ratio)});
  const Tile x = op.input(0);
  map(op.emission(), absolute, op.output(), {x});
}

}  // namespace tilesim
