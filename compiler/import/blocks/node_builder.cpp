#include "compiler/import/blocks/node_builder.h"

#include <cmath>
#include <numeric>

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"
#include "isa/types/elements.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

/// start, start + delta, ... up to the limit.
template <class Number>
std::vector<Number> steps_between(Graph& graph,
                                  const std::array<std::vector<Number>, 3>& operands) {
  const auto& [start, limit, delta] = operands;
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1) {
    throw InputError("its inputs are {}, {} and {}; accepted: scalars", bracketed(start),
                     bracketed(limit), bracketed(delta));
  }
  const auto wide = [](Number value) { return static_cast<long double>(value); };
  const long double count = std::ceil((wide(limit[0]) - wide(start[0])) / wide(delta[0]));
  constexpr int64_t kLongest = kMaxTensorBytes / sizeof(int64_t);
  if (delta[0] == 0 || !std::isless(count, kLongest)) {
    throw InputError("it goes from {} to {} by {}; accepted: under {} steps", start[0], limit[0],
                     delta[0], kLongest);
  }
  const auto size = static_cast<int64_t>(std::max(count, 0.0L));
  graph.allow_worked_out(size * int64_t{sizeof(Number)});
  std::vector<Number> values(size);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<Number>(wide(start[0]) + wide(delta[0]) * i);
  }
  return values;
}

}  // namespace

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

TensorId NodeBuilder::progression(const std::array<TensorId, 3>& operands) {
  const DataType type = element(operands[0]);
  const auto steps = [&](auto decode) {
    const auto values = [&](size_t i) {
      require_type("a bound", element(operands.at(i)), {type});
      return decode(type, graph_.data_of(operands.at(i)).value_or(ByteView()));
    };
    const auto all = steps_between(graph_, std::array{values(0), values(1), values(2)});
    const DataType wide = is_float(type) ? DataType::float32 : DataType::int64;
    return cast(constant({wide, {std::ssize(all)}, copy_of(bytes_of(all))}), type);
  };
  return is_float(type) ? steps(decode_floats) : steps(decode_integers);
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
  node.position = position_;
  node.is_expansion = true;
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

TensorId NodeBuilder::at(TensorId id, size_t axis, int64_t position) {
  const Dims rest = ReducedShape(shape(id), Ints{static_cast<int64_t>(axis)}).without;
  return reshaped(sliced(id, axis, position, 1), rest);
}

TensorId NodeBuilder::stacked(const std::vector<TensorId>& parts, int64_t axis) {
  if (parts.empty()) throw InputError("it has no steps; accepted: 1 or more");
  return apply(OpKind::pack, parts, AxisAttributes{axis});
}

TensorId NodeBuilder::weighed(TensorId x, TensorId weights, std::optional<TensorId> bias) {
  return infer(OpKind::batch_matmul, {x, weights, bias}, {element(x)},
               MatMulAttributes{{false, true}});
}

TensorId NodeBuilder::reduced(OpKind kind, TensorId id, const Ints& axes, bool keep_dims) {
  return apply(kind, {id, constant(axes)}, ReduceAttributes{keep_dims});
}

}  // namespace tilesim
