// State that stays in external memory from one run to the next. The first input of both operators
// is a constant, which stands for the variable and holds its initial value.

#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/context.h"

namespace tilesim {
namespace {

void check_read(const OpView& op) {
  require_type("the output", op.output_type().element, {op.input_type(0).element});
}

void check_assignment(const OpView& op) {
  check_read(op);
  require_type("the value", op.input_type(1).element, {op.input_type(0).element});
  require_shape("value", op.input_type(1), op.input_shape(0));
}

/// It copies, since the result may outlive an assignment.
void lower_read(OperatorContext& op) {
  const BufferView variable = op.variable();
  copy(op.builder(), op.output(), variable);
}

void lower_assignment(OperatorContext& op) {
  const BufferView value = op.input(1);
  copy(op.builder(), op.variable(), value);
  op.view_as_output(1, value);
}

}  // namespace

OpDef define_read_variable() {
  return {.accepts = kUniform, .check = check_read, .infer = infer_same, .lower = lower_read};
}

/// Its result is the value.
OpDef define_assign_variable() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .check = check_assignment,
          .infer = infer_same,
          .lower = lower_assignment,
          .mixing = Mixing::any};
}

}  // namespace tilesim
