#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

void check_fake_quantize(const OpView& op) {
  const Dims& shape = op.input_type(0).shape;
  const size_t axis = checked_axis(op.attributes<FakeQuantizeAttributes>().axis, shape);
  require_type("the scale", op.input_type(1).element, kFloatTypes);
  require_type("the zero point", op.input_type(2).element, {int32});
  require_type("the output", op.output_type().element, kFloatTypes);
  require_shape("scale", op.input_type(1), {shape[axis]});
  require_shape("zero point", op.input_type(2), {shape[axis]});
  require_type("the mask", op.output_type(1).element, {boolean});
  const auto [low, high] = op.attributes<FakeQuantizeAttributes>().levels;
  if (low > high || !kInt32Bounds.contains(low) || !kInt32Bounds.contains(high)) {
    throw InputError(
        "quant_min is {} and quant_max is {}; accepted: 32-bit numbers, the first no larger", low,
        high);
  }
}

Shapes infer_fake_quantize(const OpView& op) { return Shapes(2, op.input_shape(0)); }

/// Levels have 64 bits, so that no quotient and no zero point can overflow before the clamp. NaN
/// converts to the lowest of them.
void lower_fake_quantize(OperatorContext& op) {
  const Dims& shape = op.input_shape(0);
  const size_t axis = checked_axis(op.attributes<FakeQuantizeAttributes>().axis, shape);
  const auto [low, high] = op.attributes<FakeQuantizeAttributes>().levels;
  Dims per_channel = Dims::filled(shape.size(), 1);
  per_channel[axis] = shape[axis];
  VectorExpression expression(op.builder());
  const Value x = expression.read(op.input(0));
  const Value scale = expression.read(op.input(1).reshaped(per_channel).value());
  const Value zero = expression.read(op.input(2).reshaped(per_channel).value());
  const Value level = convert(x / scale, int64, Numerics(op).rounding()) + zero;
  const ConvertBlock limits{0,
                            {.min = static_cast<int32_t>(low), .max = static_cast<int32_t>(high)}};
  const Value clamped = expression.apply({{.opcode = Opcode::vconvert}, limits}, int32, {level});
  expression.write(op.output_at(1), compare(Comparison::eq, clamped, level));
  const Value steps = expression.apply(Instruction{.opcode = Opcode::vsub}, int64, {clamped, zero});
  expression.write(op.output(), convert(steps, float32) * scale);
  expression.build();
}

}  // namespace

OpDef define_fake_quantize() {
  return {.accepts = kFloat,
          .most_inputs = 3,
          .most_outputs = 2,
          .attributes = FakeQuantizeAttributes(),
          .check = check_fake_quantize,
          .infer = infer_fake_quantize,
          .lower = lower_fake_quantize};
}

}  // namespace tilesim
