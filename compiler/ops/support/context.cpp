#include "compiler/ops/support/context.h"

#include "compiler/kernel/passes.h"
#include "isa/layout/axis_order.h"

namespace tilesim {
namespace {

std::optional<Tile> view_as(const Tile& tile, const Dims& shape) {
  const std::optional<Tile> view = tile.reshaped(shape);
  return view && has_adjacent_channels(*view) ? view : std::nullopt;
}

}  // namespace

Home host_home(MemoryPlan& memory, const Tensor& tensor) {
  const TensorType& type = tensor.type;
  if (!tensor.strides) return memory.in_memory(type.element, type.shape);
  Tile tile{Space::memory, {}, type.element, type.shape, *tensor.strides};
  const AddressRange extent = tile.extent();
  Home room = memory.in_memory(DataType::int8, {extent.size()});
  tile.address = room.tile.address + -extent.begin.value;
  return {tile, std::move(room.lease)};
}

void OperatorContext::replace_input(size_t i, TensorId id) {
  if (!altered_) altered_ = std::make_unique<Node>(node());
  altered_->inputs.at(i) = id;
  rebind(*altered_);
}

Tile OperatorContext::input(size_t i) {
  const TensorId id = graph().stored_as(input_id(i));
  const Tensor& tensor = graph().tensors[id];
  if (!placements_[id]) {
    placements_[id] = {{emission_.constant("tensor_" + tensor.id, tensor.type.element,
                                           tensor.type.shape, tensor.data.value_or(ByteView()))}};
  }
  return placements_[id]->home.tile;
}

Tile OperatorContext::input_permuted(size_t i, const Dims& order) {
  const TensorType& type = input_type(i);
  const Dims shape = in_order(type.shape, order);
  if (constant(i) && order != plain_order(order.size())) {
    const Tile stored = Tile::dense(Space::memory, {}, type.element, type.shape);
    return emission_.constant("tensor_" + graph().tensors[input_id(i)].id, type.element, shape,
                              gather(stored.permuted(order), *constant(i)));
  }
  const Tile tile = input(i).permuted(order);
  if (has_adjacent_channels(tile)) return tile;
  const Tile arranged = emission_.temporary(type.element, shape);
  copy(emission_, arranged, tile);
  return arranged;
}

Tile OperatorContext::input(size_t i, const Dims& shape) {
  const Tile tile = input(i);
  if (const std::optional<Tile> view = view_as(tile, shape)) return *view;
  const Tile dense = copies_.emplace_back(emission_.memory().in_memory(tile.type, tile.shape)).tile;
  emission_.declare_buffer("copy", dense);
  copy(emission_, dense, tile);
  return Tile::dense(dense.space, dense.address, dense.type, shape);
}

Tile OperatorContext::place_output(size_t i, Home home) {
  return placements_[output_id(i)].emplace(Placed{std::move(home), emission_.owner()}).home.tile;
}

Tile OperatorContext::output_at(size_t i) {
  const TensorType& type = output_type(i);
  MemoryPlan& memory = emission_.memory();
  if (graph().is_output(output_id(i))) {
    return place_output(i, host_home(memory, graph().tensors[output_id(i)]));
  }
  Dims order = plain_order(type.shape.size());
  int64_t largest = 0;
  for (const std::optional<TensorId> id : node().inputs) {
    if (!id || graph().data_of(*id) || !placements_[graph().stored_as(*id)]) continue;
    const Tile& tile = placements_[graph().stored_as(*id)]->home.tile;
    if (tile.rank() != order.size() || tile.elements() <= largest) continue;
    largest = tile.elements();
    order = storage_order(tile);
  }
  return place_output(i, memory.for_result(type.element, type.shape, order));
}

Tile OperatorContext::output_permuted(const Dims& order) {
  const TensorType& type = output_type();
  const bool dense_output =
      graph().is_output(output_id(0)) && !graph().tensors[output_id(0)].strides;
  if (dense_output && order == plain_order(order.size())) return output();
  return place_output(0, emission_.memory().for_result(type.element, type.shape, order))
      .permuted(order);
}

Tile OperatorContext::output(const Dims& shape) {
  const TensorType& type = output_type();
  const std::optional<Tile> view = view_as(output_permuted(plain_order(type.shape.size())), shape);
  if (view) return *view;
  const Tile dense = place_output(0, emission_.memory().in_memory(type.element, type.shape));
  return Tile::dense(dense.space, dense.address, dense.type, shape);
}

void OperatorContext::view_as_output(size_t source, const Tile& view, size_t i) {
  if (graph().is_output(output_id(i))) return copy(emission_, output_at(i), view);
  Placed placed = placements_[graph().stored_as(input_id(source))].value();
  placed.home.tile = view;
  placements_[output_id(i)] = placed;
}

Tile OperatorContext::stage(std::string name, DataType type, const Dims& shape) {
  stages_.push_back({std::move(name), emission_.temporary(type, shape)});
  return stages_.back().tile;
}

}  // namespace tilesim
