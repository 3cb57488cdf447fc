// Keeps a range of each row, and fills the rest. The second input has each row's first column and
// the third its last, and either may be absent. It makes triangles, causal masks and windows.

#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

void check_band(const OpView& op) {
  Dims rows = op.input_shape(0);
  if (rows.empty()) throw InputError("the input is a scalar; accepted: 1 axis or more");
  rows.back() = 1;
  require_type("the output", op.output_type().element, {op.input_type(0).element});
  for (const size_t i : {1, 2}) {
    if (!op.has_input(i)) continue;
    require_type("a limit", op.input_type(i).element, {DataType::int32, DataType::int64});
    require_broadcast("limit", op.input_type(i), rows);
  }
}

void lower_band(OperatorContext& op) {
  const TensorType& type = op.input_type(0);
  if (type.bytes() == 0) return op.view_as_output(0, op.input(0));
  VectorExpression expression(op.builder());
  // As integers, so that floats keep every bit.
  const DataType bits = integer_like(type.element);
  Value kept = expression.read(op.input(0)).as(bits);
  const Value fill =
      expression.integer(stored_value(op.attributes<BandAttributes>().fill, type), bits);
  const Value column = expression.read(positions_along(op, type.shape.size() - 1));
  for (const auto& [i, test] : {std::pair{1, Comparison::ge}, {2, Comparison::le}}) {
    if (!op.has_input(i)) continue;
    const Value inside = compare(test, column, expression.read(op.input(i)));
    kept = select(inside, kept, fill);
  }
  expression.write(op.output().as(bits), kept);
  expression.build();
}

}  // namespace

OpDef define_band() {
  return {.accepts = kPlain,
          .most_inputs = 3,
          .attributes = BandAttributes(),
          .check = check_band,
          .infer = infer_same,
          .lower = lower_band,
          .mixing = Mixing::any};
}

}  // namespace tilesim
