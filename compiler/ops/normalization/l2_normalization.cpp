// Divides each row by its length.

#include "compiler/ops/normalization/rows.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/fixed_point.h"
#include "compiler/ops/support/function.h"
#include "compiler/ops/support/interpolation.h"
#include "compiler/ops/support/numerics.h"

namespace tilesim {
namespace {

using enum DataType;

int32_t middle_code(DataType type) { return type == uint8 ? 128 : 0; }

void of_floats(OperatorContext& op, const Rows& rows) {
  constexpr float kShortest = 1e-6F;
  VectorExpression add(op.builder());
  const Value term = read_real(add, op, 0);
  const BufferView squares = rows.sum(term * term);

  VectorExpression expression(op.builder());
  const Value x = read_real(expression, op, 0);
  const Value length = unary(Opcode::vsqrt, expression.read(squares));
  write_real(op, x / maximum(length, expression.real(kShortest)));
}

/// The result is in steps of 2^-7. For int8 those 7 bits come off the shift, and for uint8 they go
/// on the data, which rounds differently.
void of_codes(OperatorContext& op, const Rows& rows) {
  const TensorType& type = op.input_type(0);
  const int32_t zero = type.quantization.zero_point();
  const int32_t on_data = type.element == uint8 ? 7 : 0;

  VectorExpression add(op.builder());
  const Value term = add.read(op.input(0));
  const BufferView squares = rows.sum(staged(Opcode::vmul, term, term, {{zero}, {zero}}));

  // Each row gets a ChannelScale, whose shift lies above its multiplier.
  VectorExpression invert(op.builder());
  const InverseRoot root(invert.read(squares));
  const Value shift = staged(Opcode::vshl, root.shift, invert.integer(32), {.src = {7 - on_data}},
                             Rounding::up, int64);
  const BufferView scales = rows.keep(shift + root.multiplier);

  VectorExpression expression(op.builder());
  const Value steps =
      staged(expression.read(op.input(0)), {zero, {{1 << on_data, 0}}}, Rounding::up, int16);
  const Value result =
      expression.apply({{.opcode = Opcode::vscale, .round = Numerics(op).rounding()},
                        ScaleBlock{middle_code(type.element)}},
                       type.element, {steps, expression.read(scales)});
  expression.write(op.output(), result);
  expression.build();
}

void check_l2_normalization(const OpView& op) {
  require_alike(op);
  if (op.activation() != Activation()) {
    throw InputError("it has a fused activation; accepted: none");
  }
  check_rows(op, -1);
  if (has_integer_kernel(op))
    require_output_codes(op, 0x1p-7F, middle_code(op.input_type(0).element));
}

void lower_l2_normalization(OperatorContext& op) {
  const Rows rows(op, -1);
  if (has_integer_kernel(op)) return of_codes(op, rows);
  of_floats(op, rows);
}

}  // namespace

OpDef define_l2_normalization() {
  return {.accepts = kQuantized8 | kFloat,
          .check = check_l2_normalization,
          .infer = infer_same,
          .lower = lower_l2_normalization,
          .mixing = Mixing::last_axis,
          .tflite = {"L2_NORMALIZATION", 2}};
}

}  // namespace tilesim
