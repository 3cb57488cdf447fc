#include "compiler/operators/support/context.h"

#include "compiler/lowering/passes.h"
#include "isa/data/elements.h"

namespace tilesim {
namespace {

/// The matrix unit needs adjacent channels, which a view across padded rows may not have.
std::optional<Tile> view_as(const Tile& tile, const Dims& shape) {
  const std::optional<Tile> view = tile.reshaped(shape);
  return view && (shape.empty() || view->strides.back() == size_of(tile.type)) ? view
                                                                               : std::nullopt;
}

}  // namespace

TensorId OperatorContext::input_id(size_t i) const {
  const std::optional<TensorId> id = i < node_.inputs.size() ? node_.inputs[i] : std::nullopt;
  if (!id) throw InputError("its input {} is missing", i);
  return *id;
}

bool OperatorContext::is_graph_output() const {
  return std::ranges::count(graph_.outputs, node_.outputs[0]) > 0;
}

std::vector<int64_t> OperatorContext::shape_operand(size_t i, std::string_view role) const {
  const Tensor& tensor = graph_.tensors[input_id(i)];
  if (tensor.type.bytes() == 0) return {};  // a file stores no data for an empty constant
  if (!tensor.data) {
    throw InputError("the {} tensor is computed; accepted: a constant or a model input", role);
  }
  require_type(fmt::format("the {} tensor", role), tensor.type.element,
               {DataType::int32, DataType::int64});
  return decode_integers(tensor.type.element, *tensor.data);
}

Tile OperatorContext::input(size_t i) {
  const Tensor& tensor = graph_.tensors[input_id(i)];
  std::optional<Placed>& placed = placements_[input_id(i)];
  if (!placed) {
    placed = {{emission_.constant("tensor_" + tensor.id, tensor.type.element, tensor.type.shape,
                                  tensor.data.value_or(ByteView()))}};
  }
  return placed->home.tile;
}

Tile OperatorContext::input(size_t i, const Dims& shape) {
  const Tile tile = input(i);
  if (const std::optional<Tile> view = view_as(tile, shape)) return *view;
  const Tile dense = copies_.emplace_back(emission_.memory().in_memory(tile.type, tile.shape)).tile;
  copy(emission_, dense, tile);
  return Tile::dense(dense.space, dense.address, dense.type, shape);
}

Tile OperatorContext::output() { return output(output_type().shape); }

Tile OperatorContext::output(const Dims& shape) {
  const TensorType& type = output_type();
  MemoryPlan& memory = emission_.memory();
  const auto place = [&](const Home& home) -> std::optional<Tile> {
    const std::optional<Tile> view = view_as(home.tile, shape);
    if (view) placements_[node_.outputs[0]] = {home, index_};
    return view;
  };
  if (!is_graph_output()) {
    if (const std::optional<Tile> view = place(memory.anywhere(type.element, type.shape))) {
      return *view;
    }
  }
  return place(memory.in_memory(type.element, type.shape)).value();
}

bool OperatorContext::try_view_as_output(size_t i) {
  const std::optional<Tile> view = view_as(input(i), output_type().shape);
  if (!view || is_graph_output()) return false;
  Placed placed = placements_[input_id(i)].value();
  placed.home.tile = *view;
  placements_[node_.outputs[0]] = placed;
  return true;
}

}  // namespace tilesim
