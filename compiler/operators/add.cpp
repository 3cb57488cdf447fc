#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

/// Both inputs go to a common scale that is 2^19 times finer than the coarser of theirs.
void lower_add(OperatorContext& op) {
  require_8_bit(op);
  require_quantized("second input", op.input_type(1), {op.input_type(0).element});
  require_shape("output", op.output_type(),
                broadcast_shape(op.input_type(0).shape, op.input_type(1).shape));

  constexpr int32_t kWiden = 20;
  const Quantization& a = op.input_type(0).quantization;
  const Quantization& b = op.input_type(1).quantization;
  const double common = 2.0 * std::max(a.scale(), b.scale());
  const Numerics numerics(op);
  const BinaryBlock block{{a.zero_point(), numerics.scale(a.scale() / common)},
                          {b.zero_point(), numerics.scale(b.scale() / common)},
                          kWiden,
                          numerics.output_stage(common / (double{1 << kWiden} *
                                                          op.output_type().quantization.scale()))};
  const std::vector<Tile> inputs = {op.input(0), op.input(1)};
  map(op.emission(), {{.opcode = Opcode::vadd, .round = numerics.rounding()}, block}, op.output(),
      inputs);
}

}  // namespace tilesim
