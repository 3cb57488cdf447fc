#include "compiler/lowering/pooling.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/image.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {

/// TFLite compares the codes themselves, whatever the scales say.
void lower_max_pool(OperatorContext& op) {
  require_alike(op);
  require_rank("input", op.input_type(0), 4);
  const Window window = checked_window(op, op.attributes().window, op.input_type(0).shape[3]);
  const Primitive maximum({.opcode = Opcode::vreduce, .kind = ReduceKind::max},
                          ReduceBlock{0, Numerics(op).clamp_stage()});
  const Tile input = input_image(op);
  pool(op.emission(), output_image(op), input, window,
       [&](int64_t /*taps*/) { return Primitive(maximum); });
}

}  // namespace tilesim
