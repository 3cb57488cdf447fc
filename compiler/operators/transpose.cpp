#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"

namespace tilesim {

/// A view. Whichever operator needs the elements in another order pays for moving them.
void lower_transpose(OperatorContext& op) {
  const std::vector<int64_t> axes = op.shape_operand(1, "permutation");
  move_to_output(op, 0, op.input(0).permuted(checked_permutation(axes, op.input_type(0).shape)));
}

}  // namespace tilesim
