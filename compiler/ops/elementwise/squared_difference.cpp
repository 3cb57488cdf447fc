#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/numerics.h"
#include "compiler/ops/support/wrapping.h"

namespace tilesim {
namespace {

/// The inputs go to a common scale, so fine that their difference just fits 16 bits.
void of_codes(OperatorContext& op) {
  constexpr int32_t kWiden = 7;
  const Quantization& a = op.input_type(0).quantization;
  const Quantization& b = op.input_type(1).quantization;
  const Numerics numerics(op);
  const double unit = 2.0 * std::max(a.scale(), b.scale());
  const BinaryBlock subtract{{a.zero_point(), numerics.scale(a.scale() / unit)},
                             {b.zero_point(), numerics.scale(b.scale() / unit)},
                             kWiden};
  const double step = std::ldexp(double{op.output_type().quantization.scale()}, 2 * kWiden);

  VectorExpression expression(op.builder());
  const Value first = expression.read(op.input(0));
  const Value difference = staged(Opcode::vsub, first, expression.read(op.input(1)), subtract,
                                  numerics.rounding(), DataType::int16);
  expression.write(op.output(), staged(Opcode::vmul, difference, difference,
                                       {.output = numerics.output_stage(unit * unit / step)},
                                       numerics.rounding(), first.type));
  expression.build();
}

void lower_squared_difference(OperatorContext& op) {
  if (all_per_tensor(op, 2)) return of_codes(op);

  VectorExpression expression(op.builder());
  const Value a = read_real(expression, op, 0);
  const Value b = read_real(expression, op, 1);
  if (is_float(a.type)) {
    const Value difference = a - b;
    return write_real(op, difference * difference);
  }
  const Value difference = wrapping(Opcode::vsub, a, b).as(a.type);
  write_real(op, wrapping(Opcode::vmul, difference, difference));
}

}  // namespace

OpDef define_squared_difference() {
  return {.accepts = kQuantized8 | kPlain,
          .most_inputs = 2,
          .check = check_binary,
          .infer = infer_broadcast,
          .lower = lower_squared_difference,
          .tflite = {"SQUARED_DIFFERENCE", 2}};
}

}  // namespace tilesim
