#include "compiler/import/blocks/along_axis.h"

#include "compiler/graph/movement_shapes.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

/// Like `x`, with so many positions on the axis.
TensorId slab_of(NodeBuilder& builder, float value, TensorId x, size_t axis, int64_t positions) {
  Dims shape = builder.shape(x);
  shape[axis] = positions;
  return builder.filled(value, builder.element(x), shape);
}

}  // namespace

TensorId product_over(NodeBuilder& builder, TensorId x, const Ints& axes, bool keep_dims) {
  const DataType element = builder.element(x);
  const ReducedShape result(builder.shape(x), axes);
  if (result.count == 0) return builder.filled(1, element, result.result(keep_dims));
  x = builder.cast(x, working_type(element));
  for (size_t axis = 0; axis < result.with_ones.size(); ++axis) {
    while (builder.shape(x)[axis] > result.with_ones[axis]) {
      const int64_t length = builder.shape(x)[axis];
      const int64_t half = length / 2;
      std::vector parts = {builder.apply(
          OpKind::mul, {builder.sliced(x, axis, 0, half), builder.sliced(x, axis, half, half)})};
      if (length % 2 != 0) parts.push_back(builder.sliced(x, axis, length - 1, 1));
      x = builder.joined(parts, axis);
    }
  }
  return builder.cast(builder.reshaped(x, result.result(keep_dims)), element);
}

TensorId truth_over(NodeBuilder& builder, TensorId x, const Ints& axes, bool keep_dims, bool any) {
  require_type("the input", builder.element(x), {DataType::boolean});
  return builder.reduced(any ? OpKind::reduce_max : OpKind::reduce_min, x, axes, keep_dims);
}

/// Each round takes in the results that lie twice as far back as in the round before.
TensorId running(NodeBuilder& builder, TensorId x, size_t axis, Combination combination,
                 bool reverse, bool exclusive) {
  const int64_t length = builder.shape(x)[axis];
  // These two count from where the results begin.
  const auto part = [&](TensorId id, int64_t first, int64_t count) {
    return builder.sliced(id, axis, reverse ? length - first - count : first, count);
  };
  const auto joined = [&](TensorId early, TensorId late) {
    return builder.joined({reverse ? late : early, reverse ? early : late}, axis);
  };
  TensorId all = builder.cast(x, working_type(builder.element(x)));
  if (exclusive && length > 0) {
    const TensorId first = slab_of(builder, combination.identity, all, axis, 1);
    all = joined(first, part(all, 0, length - 1));
  }
  for (int64_t back = 1; back < length; back *= 2) {
    const TensorId done = part(all, 0, back);
    const Term earlier = term(part(all, 0, length - back));
    all = joined(done, combination.of(earlier, term(part(all, back, length - back))).in(builder));
  }
  return builder.cast(all, builder.element(x));
}

TensorId neighbouring_squares(NodeBuilder& builder, TensorId x, size_t axis, int64_t before,
                              int64_t after) {
  const int64_t length = builder.shape(x)[axis];
  before = std::min(before, length);
  after = std::min(after, length);
  const TensorId squares = builder.apply(OpKind::mul, {x, x});
  const TensorId padded = builder.joined(
      {slab_of(builder, 0, x, axis, before), squares, slab_of(builder, 0, x, axis, after)}, axis);
  TensorId sums = builder.sliced(padded, axis, 0, length);
  for (int64_t first = 1; first <= before + after; ++first) {
    sums = builder.apply(OpKind::add, {sums, builder.sliced(padded, axis, first, length)});
  }
  return sums;
}

TensorId one_hot(NodeBuilder& builder, TensorId indices, int64_t depth, int64_t axis, TensorId on,
                 TensorId off) {
  if (depth < 0) throw InputError("the depth is {}; accepted: from 0", depth);
  const Dims shape = builder.shape(indices);
  const Term index = term(builder.reshaped(indices, with_new_axis(shape, axis, 1)));
  const Term position =
      term(builder.counting(0, with_new_axis(Dims::filled(shape.size(), 1), axis, depth)));
  return choose(equals(index, position), term(on), term(off)).in(builder);
}

}  // namespace tilesim
