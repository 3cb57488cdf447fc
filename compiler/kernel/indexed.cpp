#include "compiler/kernel/indexed.h"

namespace tilesim {
namespace {

/// Its first axis is picked by data. The others are those of `entry`, and follow the loops.
KernelOperand table_operand(const BufferView& table, const BufferView& entry) {
  KernelOperand operand{.name = "table", .view = entry, .map = {{}}, .direct = true};
  operand.view.shape = Dims{table.shape[0]}.followed_by(entry.shape);
  operand.view.strides = Dims{table.strides[0]}.followed_by(entry.strides);
  for (size_t loop = 0; loop < entry.rank(); ++loop) operand.map.push_back({{{loop}}});
  return operand;
}

/// With the operands of a load.
LoopNest indexed_nest(const BufferView& listed, const BufferView& table,
                      const BufferView& indices) {
  std::array views = {listed, table.permuted(plain_order(table.rank()).part(1, table.rank())),
                      indices};
  for (BufferView& view : views)
    view = view.broadcast(listed.shape).permuted(storage_order(listed));
  simplify_axes(views, /*compact=*/true);
  const BufferView& entry = views[1];
  return {.extents = entry.shape,
          .parallel = {plain_order(entry.rank())},
          .inputs = {identity_operand("indices", views[2]), table_operand(table, entry)},
          .outputs = {identity_operand("output", views[0])}};
}

}  // namespace

BufferView table_along(const BufferView& view, size_t axis) {
  BufferView table = view.slice(axis, 0, 1);
  table.shape = Dims{view.shape[axis]}.followed_by(table.shape);
  table.strides = Dims{view.strides[axis]}.followed_by(table.strides);
  return table;
}

void load_indexed(KernelBuilder& builder, const BufferView& output, const BufferView& table,
                  const BufferView& indices) {
  if (output.elements() > 0) builder.add(indexed_nest(output, table, indices), IndexedBody{});
}

void store_indexed(KernelBuilder& builder, const BufferView& table, const BufferView& input,
                   const BufferView& indices) {
  if (input.elements() == 0) return;
  LoopNest nest = indexed_nest(input, table, indices);
  nest.outputs[0].name = "input";
  std::swap(nest.outputs[0], nest.inputs[IndexedBody::kSource]);
  builder.add(std::move(nest), IndexedBody{});
}

}  // namespace tilesim
