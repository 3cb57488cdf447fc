#include "compiler/import/blocks/indexing.h"

#include "isa/layout/axis_order.h"

namespace tilesim {

TensorId gather_elements(NodeBuilder& builder, TensorId data, TensorId indices, size_t axis) {
  const Dims whole = builder.shape(data);
  const Dims picked = builder.shape(indices, whole.size(), "indices tensor");
  for (size_t other = 0; other < whole.size(); ++other) {
    if (other == axis) continue;
    if (picked[other] > whole[other]) {
      throw InputError("the indices tensor has shape {}; accepted: within {} on the other axes",
                       bracketed(picked), bracketed(whole));
    }
    data = builder.sliced(data, other, 0, picked[other]);
  }
  Dims order = plain_order(whole.size());
  std::swap(order[axis], order.back());
  const int64_t last = std::ssize(whole) - 1;
  const TensorId result = builder.apply(
      OpKind::gather, {builder.transposed(data, order), builder.transposed(indices, order)},
      GatherAttributes{.axis = last, .batch_axes = last, .negative_indices = true});
  return builder.transposed(result, order);
}

TensorId from_the_start(NodeBuilder& builder, TensorId coordinates, const Dims& sizes) {
  const Term given = term(coordinates);
  const Term size = term(builder.cast(builder.constant(sizes), builder.element(coordinates)));
  return choose(given < 0.0F, given + size, given).in(builder);
}

TensorId with_rows(NodeBuilder& builder, TensorId data, TensorId positions, TensorId updates) {
  const Dims shape = builder.shape(data);
  const int64_t count = builder.shape(updates)[0];
  const TensorId result = builder.apply(
      OpKind::tensor_scatter,
      {builder.reshaped(data, shape.widened(3, 1)), builder.reshaped(updates, {1, count, shape[1]}),
       builder.reshaped(positions, {1, count})},
      ScatterAttributes{1, shape[0]});
  return builder.reshaped(result, shape);
}

TensorId updates_by_row(NodeBuilder& builder, int64_t rows, TensorId positions, TensorId updates,
                        const Term& identity) {
  const Dims shape = builder.shape(updates);
  const Term named = term(builder.reshaped(positions, {shape[0], 1, 1}));
  const Term row = term(builder.counting(0, {rows, 1}));
  const Term update = term(builder.reshaped(updates, {shape[0], 1, shape[1]}));
  return choose(equals(named, row), update, identity).in(builder);
}

}  // namespace tilesim
