#include "compiler/import/blocks/node_builder.h"

#include <numeric>

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"
#include "isa/types/elements.h"

namespace tilesim {

Dims NodeBuilder::shape(TensorId id, size_t rank, std::string_view role) const {
  if (shape(id).size() == rank) return shape(id);
  throw InputError("the {} has shape {}; accepted: {} axes", role, bracketed(shape(id)), rank);
}

void NodeBuilder::require_shape(TensorId id, const Dims& wanted, std::string_view role) const {
  if (shape(id) == wanted) return;
  throw InputError("the {} has shape {}; accepted: {}", role, bracketed(shape(id)),
                   bracketed(wanted));
}

TensorId NodeBuilder::constant(Array array) {
  return graph_.add(
      {.type = {array.element, array.shape}, .data = graph_.keep(std::move(array.data))});
}

TensorId NodeBuilder::counting(int64_t first, const Dims& shape) {
  graph_.allow_worked_out(checked_shape(shape, DataType::int32).product() *
                          size_of(DataType::int32));
  std::vector<int32_t> values(shape.product());
  std::iota(values.begin(), values.end(), first);
  return constant(Array{DataType::int32, shape, copy_of(bytes_of(values))});
}

TensorId NodeBuilder::constant(std::span<const int64_t> values, const Dims& shape) {
  return constant(Array{DataType::int64, shape, copy_of(bytes_of(values))});
}

TensorId NodeBuilder::scalar(float value, DataType element) {
  Array array{element, {}, Bytes(size_of(element))};
  if (is_float(element)) {
    encode_floats(element, {&value, 1}, array.data);
  } else if (static_cast<float>(static_cast<int32_t>(std::clamp(value, -1e9F, 1e9F))) == value) {
    encode_integers(element, Ints{static_cast<int64_t>(value)}, array.data);
  } else {
    throw InputError("a number is {}; accepted for {}: whole numbers", value, name_of(element));
  }
  return constant(std::move(array));
}

Node NodeBuilder::new_node(OpKind kind, const NodeInputs& inputs,
                           const Attributes& attributes) const {
  check_node_count(graph_.nodes.size() + 1);
  Node node = make_node(kind, attributes);
  node.name = name_;
  node.source_op = op_;
  node.inputs = inputs;
  return node;
}

TensorId NodeBuilder::new_result(const TensorType& type) {
  checked_shape(type.shape, type.element);
  return graph_.add({.name = name_, .type = type});
}

TensorId NodeBuilder::add(OpKind kind, const NodeInputs& inputs, const TensorType& result,
                          const Attributes& attributes) {
  Node node = new_node(kind, inputs, attributes);
  node.outputs = {new_result(result)};
  graph_.nodes.push_back(node);
  return node.outputs[0];
}

std::vector<TensorId> NodeBuilder::infer(OpKind kind, const NodeInputs& inputs,
                                         const std::vector<TensorType>& results,
                                         const Attributes& attributes) {
  Node node = new_node(kind, inputs, attributes);
  for (const TensorType& result : results) node.outputs.push_back(new_result(result));
  const Shapes shapes = definition_of(kind).infer({graph_, node});
  for (size_t i = 0; i < results.size(); ++i) {
    graph_.tensors[node.outputs[i]].type.shape = checked_shape(shapes.at(i), results[i].element);
  }
  graph_.nodes.push_back(node);
  return node.outputs;
}

TensorId NodeBuilder::infer(OpKind kind, const NodeInputs& inputs, const TensorType& result,
                            const Attributes& attributes) {
  return infer(kind, inputs, std::vector{result}, attributes)[0];
}

TensorId NodeBuilder::apply(OpKind kind, const std::vector<TensorId>& inputs,
                            const Attributes& attributes) {
  return infer(kind, {inputs.begin(), inputs.end()}, TensorType{element(inputs[0])}, attributes);
}

TensorId NodeBuilder::within(Activation limits, TensorId result) {
  graph_.nodes.back().activation = limits;
  return result;
}

TensorId NodeBuilder::selected(TensorId mask, TensorId chosen, TensorId other) {
  const Dims all = broadcast_shape(broadcast_shape(shape(mask), shape(chosen)), shape(other));
  return add(OpKind::select_v2, {mask, chosen, other}, {element(chosen), all});
}

TensorId NodeBuilder::broadcast(TensorId id, const Dims& shape) {
  return add(OpKind::broadcast_to, {id, constant(shape)}, {element(id), shape});
}

TensorId NodeBuilder::sliced(TensorId id, size_t axis, int64_t first, int64_t count, int64_t step) {
  Dims ends = shape(id);
  if (first == 0 && count == ends[axis]) return id;
  Dims starts = Dims::filled(ends.size(), 0);
  Dims steps = Dims::filled(ends.size(), 1);
  starts[axis] = first;
  ends[axis] = first + count * step;
  steps[axis] = step;
  return apply(OpKind::strided_slice, {id, constant(starts), constant(ends), constant(steps)});
}

TensorId NodeBuilder::joined(const std::vector<TensorId>& parts, size_t axis) {
  if (parts.size() == 1) return parts[0];
  return apply(OpKind::concatenation, parts, AxisAttributes{static_cast<int64_t>(axis)});
}

TensorId NodeBuilder::reshaped(TensorId id, std::span<const int64_t> shape) {
  TensorType result = type(id);
  if (std::ranges::equal(result.shape, shape)) return id;
  result.shape = reshaped_shape(result.shape, checked_shape(shape, result.element));
  return add(OpKind::reshape, {id}, result);
}

TensorId NodeBuilder::cast(TensorId id, DataType element) {
  return type(id).element == element ? id : infer(OpKind::cast, {id}, {element});
}

TensorId NodeBuilder::transposed(TensorId id, std::span<const int64_t> order) {
  return infer(OpKind::transpose, {id, constant(order)}, type(id));
}

TensorId NodeBuilder::reduced(OpKind kind, TensorId id, const Ints& axes, bool keep_dims) {
  return apply(kind, {id, constant(axes)}, ReduceAttributes{keep_dims});
}

}  // namespace tilesim
