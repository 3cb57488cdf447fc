#include "compiler/kernel/elementwise.h"

namespace tilesim {
namespace {

Dims common_shape(std::span<const BufferView> views) {
  Dims shape;
  for (const BufferView& view : views) {
    shape = shape.widened(view.rank(), 1);
    const Dims own = view.shape.widened(shape.size(), 1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (own[axis] != 1) shape[axis] = own[axis];
    }
  }
  return shape;
}

/// The order in which the largest view lies. But the axes that are reduced into the first keep
/// their own order, since a float sum depends on it.
Dims loop_order(std::span<const BufferView> views, const Dims& shape) {
  const Dims order =
      storage_order(std::ranges::max_element(views, {}, &BufferView::elements)->broadcast(shape));
  const Dims result = views[0].shape.widened(shape.size(), 1);
  size_t next = 0;
  Dims loops;
  for (const int64_t axis : order) {
    const bool reduced = result[axis] != shape[axis];
    while (reduced && result[next] == shape[next]) ++next;
    loops.push_back(reduced ? static_cast<int64_t>(next++) : axis);
  }
  return loops;
}

/// Puts the loops that the first output follows in one parallel band, and reduces the others.
void form_bands(LoopNest& nest) {
  Dims& parallel = nest.parallel.emplace_back();
  for (const int64_t loop : plain_order(nest.extents.size())) {
    (nest.outputs[0].follows(loop) ? parallel : nest.reduction).push_back(loop);
  }
}

}  // namespace

LoopNest elementwise_nest(const KernelBuilder& builder, std::span<const BufferView> outputs,
                          std::span<const BufferView> inputs) {
  std::vector<BufferView> views(outputs.begin(), outputs.end());
  views.insert(views.end(), inputs.begin(), inputs.end());
  const Dims shape = common_shape(views);
  const Dims order = loop_order(views, shape);
  for (BufferView& view : views) view = view.broadcast(shape).permuted(order);
  simplify_axes(views, builder.compact());

  LoopNest nest{.extents = views[0].shape};
  for (const BufferView& view : std::span(views).first(outputs.size())) {
    nest.outputs.push_back(identity_operand("output", view));
  }
  for (const BufferView& view : std::span(views).subspan(outputs.size())) {
    nest.inputs.push_back(identity_operand("input", view));
  }
  form_bands(nest);
  return nest;
}

DataType widest_operand(const LoopNest& nest) {
  DataType widest = DataType::int8;
  for (const KernelOperand& output : nest.outputs) widest = wider(widest, output.view.type);
  for (const KernelOperand& input : nest.inputs) widest = wider(widest, input.view.type);
  return widest;
}

void map(KernelBuilder& builder, const Primitive& primitive, const BufferView& output,
         const std::vector<BufferView>& inputs) {
  using Place = ExpressionBody::Place;
  ExpressionBody::Operation operation{primitive, {Place::output, 0, output.type}};
  for (const BufferView& input : inputs) {
    operation.sources.push_back({Place::input, operation.sources.size(), input.type});
  }
  LoopNest nest = elementwise_nest(builder, {&output, 1}, inputs);
  ExpressionBody body{.operations = {std::move(operation)}, .widest = widest_operand(nest)};
  builder.add(std::move(nest), std::move(body));
}

void fill(KernelBuilder& builder, const BufferView& output, int64_t value) {
  map(builder, Instruction{.opcode = Opcode::vfill, .value = value}, output, {});
}

void copy(KernelBuilder& builder, const BufferView& output, const BufferView& input) {
  if (output.elements() == 0) return;
  LoopNest nest = elementwise_nest(builder, {&output, 1}, {&input, 1});
  if (nest.inputs[0].view != nest.outputs[0].view) builder.add(std::move(nest), CopyBody{});
}

bool transposes(const LoopNest& copy) {
  std::array tiles = {copy.outputs[0].view.relative().broadcast(copy.extents),
                      copy.inputs[0].view.relative().broadcast(copy.extents)};
  merge_axes(tiles);
  return storage_order(tiles[0]).back() != storage_order(tiles[1]).back();
}

}  // namespace tilesim
