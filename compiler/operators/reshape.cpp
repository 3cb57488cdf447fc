#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"

namespace tilesim {

/// Costs nothing unless padding is in the way, or the result is an output of the model.
void lower_reshape(OperatorContext& op) {
  const TensorType& input = op.input_type(0);
  const TensorType& output = op.output_type();
  const bool same_codes = keeps_codes(op, input);
  if (output.shape.product() != input.shape.product()) {
    throw InputError("the output has shape {}; accepted: {} elements, as in the input",
                     bracketed(output.shape), input.shape.product());
  }
  // Old models have a second input that is no list, and which TFLite ignores.
  if (op.has_input(1) && op.input_type(1).shape.size() == 1) {
    const std::vector<int64_t> sizes = op.shape_operand(1, "shape");
    const auto agrees = [](int64_t given, int64_t size) { return given == size || given == -1; };
    if (!std::ranges::equal(sizes, output.shape, agrees)) {
      throw InputError("the new shape is {}; accepted: the output's, {}", bracketed(sizes),
                       bracketed(output.shape));
    }
  }
  const Tile source = op.input(0);
  if (const std::optional<Tile> view = source.reshaped(output.shape)) {
    return move_to_output(op, 0, *view);
  }
  if (same_codes) return copy(op.emission(), op.output(source.shape), source);
  recode(op, op.output(source.shape), source, input);
}

}  // namespace tilesim
