#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"

namespace tilesim {

/// Fills the border with the output's zero point, a slab at a time, and copies the input inside.
void lower_pad(OperatorContext& op) {
  const TensorType& type = op.input_type(0);
  require_type("the output", op.output_type().element, {type.element});
  const std::vector<int64_t> pads = op.shape_operand(1, "paddings");
  require_shape("paddings tensor", op.input_type(1), {std::ssize(type.shape), 2});
  if (std::ranges::any_of(pads, [](int64_t pad) { return pad < 0 || pad > kMaxTensorBytes; })) {
    throw InputError("the paddings are {}; accepted: 0 to {}", bracketed(pads), kMaxTensorBytes);
  }
  Dims padded = type.shape;
  for (size_t axis = 0; axis < padded.size(); ++axis) {
    padded[axis] += pads[2 * axis] + pads[2 * axis + 1];
  }
  require_shape("output", op.output_type(), padded);
  const Quantization& quantization = op.output_type().quantization;
  if (!quantization.scales.empty()) require_quantized("output", op.output_type(), {type.element});

  const Instruction fill{.opcode = Opcode::vfill,
                         .value = quantization.per_tensor() ? quantization.zero_point() : 0};
  const Tile input = op.input(0);
  Tile inside = op.output();
  for (size_t axis = 0; axis < padded.size(); ++axis) {
    const int64_t before = pads[2 * axis];
    map(op.emission(), fill, inside.slice(axis, 0, before), {});
    map(op.emission(), fill, inside.slice(axis, before + type.shape[axis], pads[2 * axis + 1]), {});
    inside = inside.slice(axis, before, type.shape[axis]);
  }
  copy(op.emission(), inside, input);
}

}  // namespace tilesim
