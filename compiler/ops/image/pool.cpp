#include "compiler/ops/image/pool.h"

#include "compiler/ops/support/constraints.h"

namespace tilesim {

void check_pool(const OpView& op) {
  using enum DataType;
  require_alike(op);
  const TensorType& input = op.input_type(0);
  if (is_float(input.element)) {
    require_type("the output", op.output_type().element, kFloatTypes);
  } else if (holds_reals(input)) {
    require_quantized("output", op.output_type(), {int8, uint8, int16, uint16, int32});
  }
  if (input.bytes() == 0 && op.output_type().bytes() > 0) {
    throw InputError("the input has shape {}; accepted: some rows and columns",
                     bracketed(input.shape));
  }
}

Shapes infer_pool(const OpView& op) {
  return {slid_shape(op, op.attributes<PoolAttributes>().window, input_image_shape(op)[3])};
}

Pooling pooling_of(OperatorContext& op) {
  return {input_image(op), output_image(op), window_of(op, op.attributes<PoolAttributes>().window)};
}

}  // namespace tilesim
