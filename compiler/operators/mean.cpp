#include "compiler/lowering/passes.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/numerics.h"

namespace tilesim {
namespace {

/// TFLite folds 1 / count into the multiplier, and drops the remainder of that division.
Scale with_reciprocal(Scale scale, int64_t count) {
  const int extra = std::min<int>(std::bit_width<uint64_t>(count) - 1, 62 - scale.shift);
  return {static_cast<int32_t>((int64_t{scale.multiplier} << extra) / count), scale.shift + extra};
}

}  // namespace

void lower_mean(OperatorContext& op) {
  require_8_bit(op);
  const Dims& shape = op.input_type(0).shape;
  const auto rank = std::ssize(shape);
  std::vector<bool> reduced(rank);
  for (const int64_t axis : op.shape_operand(1, "axes")) {
    if (axis < -rank || axis >= rank) {
      throw InputError("an axis is {}; accepted for {}: {} to {}", axis, bracketed(shape), -rank,
                       rank - 1);
    }
    reduced[axis < 0 ? axis + rank : axis] = true;
  }
  Dims with_ones;
  Dims without;
  int64_t count = 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    with_ones.push_back(reduced[axis] ? 1 : shape[axis]);
    if (!reduced[axis]) without.push_back(shape[axis]);
    count *= reduced[axis] ? shape[axis] : 1;
  }
  require_shape("output", op.output_type(), op.attributes().keep_dims ? with_ones : without);
  if (count == 0) {
    throw InputError("it averages no elements of {}; accepted: 1 or more", bracketed(shape));
  }

  const Quantization& input = op.input_type(0).quantization;
  const Numerics numerics(op);
  MeanBlock block{
      input.zero_point(), static_cast<int32_t>(count),
      numerics.output_stage(double{input.scale()} / op.output_type().quantization.scale())};
  if (numerics.follows_source()) {
    block.output.scale = with_reciprocal(block.output.scale, count);
    block.divisor = 1;
  }
  const Tile x = op.input(0);
  reduce(op.emission(), {numerics.summing(Opcode::vmean), block}, op.output(with_ones), x);
}

}  // namespace tilesim
