#include "compiler/lowering/pooling.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/image.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

/// TFLite averages the codes themselves, whatever the scales say, so a tie moves away from code 0.
void lower_average_pool(OperatorContext& op) {
  require_alike(op);
  require_rank("input", op.input_type(0), 4);
  const Window window = checked_window(op, op.attributes().window, op.input_type(0).shape[3]);
  const Numerics numerics(op);
  const Tile input = input_image(op);
  pool(op.emission(), output_image(op), input, window, [&](int64_t taps) {
    return Primitive(numerics.summing(Opcode::vmean, 0, Rounding::away),
                     MeanBlock{0, static_cast<int32_t>(taps), numerics.clamp_stage()});
  });
}

}  // namespace tilesim
