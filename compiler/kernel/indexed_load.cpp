#include "compiler/kernel/indexed_load.h"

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

}  // namespace

void load_indexed(KernelBuilder& builder, const BufferView& output, const BufferView& table,
                  const BufferView& indices) {
  if (output.elements() == 0) return;
  std::array views = {output, table.permuted(plain_order(table.rank()).part(1, table.rank())),
                      indices};
  for (BufferView& view : views)
    view = view.broadcast(output.shape).permuted(storage_order(output));
  simplify_axes(views, /*compact=*/true);
  const BufferView& entry = views[1];
  builder.add({.extents = entry.shape,
               .parallel = {plain_order(entry.rank())},
               .inputs = {identity_operand("indices", views[2]), table_operand(table, entry)},
               .outputs = {identity_operand("output", views[0])}},
              GatherBody{});
}

}  // namespace tilesim
