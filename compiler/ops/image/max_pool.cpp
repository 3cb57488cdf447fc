#include "compiler/ops/image/pool.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

/// A rescale keeps the order of the codes, so it can follow their maximum.
Primitive maximum_for(const OperatorContext& op) {
  const TensorType& input = op.input_type(0);
  Instruction maximum{.opcode = Opcode::vreduce, .kind = ReduceKind::max};
  if (is_float(input.element)) return maximum;
  if (input.element == int64) maximum.acc_bits = 64;
  const Numerics numerics(op);
  if (keeps_codes(op, input)) return {maximum, ReduceBlock{0, numerics.clamp_stage()}};
  maximum.round = numerics.rounding();
  const double factor = double{input.quantization.scale()} / op.output_type().quantization.scale();
  return {maximum, ReduceBlock{input.quantization.zero_point(), numerics.output_stage(factor)}};
}

/// first, first + step, ... along one axis of an image.
Value read_ramp(VectorExpression& expression, const BufferView& image, size_t axis, int64_t first,
                int64_t step) {
  Dims shape = Dims::filled(image.rank(), 1);
  shape[axis] = image.shape[axis];
  std::vector<int64_t> values(shape[axis]);
  for (int64_t& value : values) value = std::exchange(first, first + step);
  return expression.read(
      expression.builder().constant("positions", int64, shape, bytes_of(values)));
}

/// An index is the place of the tap within its window, plus that of the window within the input.
void write_indices(OperatorContext& op, Pooling pooling) {
  pooling.output = as_image(op, op.output_at(1));
  const BufferView& indices = pooling.output;
  if (indices.elements() == 0) return;

  const auto& [rows, columns] = pooling.window;
  const Pair pitch =
      op.attributes<PoolAttributes>().column_major ? Pair{1, rows.input} : Pair{columns.input, 1};
  locate_maxima(op.builder(), pooling, {pitch[0] * rows.dilation, pitch[1] * columns.dilation});

  const int64_t plane = rows.input * columns.input;
  const Dims firsts = {0, -rows.pad * pitch[0], -columns.pad * pitch[1], 0};
  const Dims steps = {plane * indices.shape[3], rows.step * pitch[0], columns.step * pitch[1],
                      plane};
  VectorExpression expression(op.builder());
  Value corner = read_ramp(expression, indices, 0, firsts[0], steps[0]);
  for (size_t axis = 1; axis < indices.rank(); ++axis) {
    corner = corner + read_ramp(expression, indices, axis, firsts[axis], steps[axis]);
  }
  expression.write(indices, corner + expression.read(indices));
  expression.build();
}

/// For a maximum that starts from the lower limit, which no NaN displaces. A clamp keeps the order,
/// so it can come first.
BufferView clamped_without_nan(OperatorContext& op, const BufferView& input) {
  const Activation limits = finite_limits(op);
  const BufferView result = op.builder().temporary(float32, input.shape);
  VectorExpression expression(op.builder());
  const Value x = expression.read(input);
  const Value raised = first_if(Comparison::gt, x, expression.real(limits.min));
  expression.write(result, minimum(raised, expression.real(limits.max)));
  expression.build();
  return result;
}

void check_max_pool(const OpView& op) {
  check_pool(op);
  if (op.output_count() > 1) require_type("the second output", op.output_type(1).element, {int64});
}

/// A second output has the index of each maximum.
Shapes infer_max_pool(const OpView& op) {
  return Shapes(op.output_count() > 1 ? 2 : 1, infer_pool(op)[0]);
}

void lower_max_pool(OperatorContext& op) {
  Pooling pooling = pooling_of(op);
  const bool clamps_first =
      op.dialect().nan == NanRule::never_displaces && is_float(pooling.input.type);
  if (clamps_first) pooling.input = clamped_without_nan(op, pooling.input);
  pool(op.builder(), pooling, maximum_for(op));
  if (!clamps_first) activate_floats(op, pooling.output, op.activation());
  if (op.output_count() > 1) write_indices(op, pooling);
}

}  // namespace

OpDef define_max_pool_2d() {
  return {.accepts = kQuantized | kPlain,
          .most_outputs = 2,
          .attributes = PoolAttributes(),
          .check = check_max_pool,
          .infer = infer_max_pool,
          .lower = lower_max_pool,
          .grouping = Grouping::moves,
          .mixing = Mixing::image,
          .tflite = {"MAX_POOL_2D", 3}};
}

}  // namespace tilesim
