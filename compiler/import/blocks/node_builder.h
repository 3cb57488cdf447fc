#pragma once

#include "compiler/graph/graph.h"
#include "compiler/graph/shapes.h"
#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {

using Ints = std::vector<int64_t>;
using NodeInputs = std::vector<std::optional<TensorId>>;

/// first, first + 1, ... up to the last axis of `rank`.
inline Ints axes_from(size_t first, size_t rank) {
  Ints axes;
  for (size_t axis = first; axis < rank; ++axis) axes.push_back(static_cast<int64_t>(axis));
  return axes;
}

/// For what an operator works out on the way, which may not fit 16 bits although its result does.
inline DataType working_type(DataType element) {
  return is_float(element) ? DataType::float32 : element;
}

/// Adds nodes to a graph, as the parts of one row of the report. What they cannot accept it throws
/// as an InputError.
class NodeBuilder {
 public:
  NodeBuilder(Graph& graph, std::string name, std::string op)
      : NodeBuilder(graph, {.name = std::move(name), .source_op = std::move(op)}) {}
  /// Every node that it adds has the names and the position of `source`.
  NodeBuilder(Graph& graph, const Node& source)
      : graph_(graph), name_(source.name), op_(source.shown_op()), position_(source.position) {}

  Graph& graph() { return graph_; }

  [[nodiscard]] TensorType type(TensorId id) const { return graph_.tensors[id].type; }
  [[nodiscard]] Dims shape(TensorId id) const { return graph_.tensors[id].type.shape; }
  [[nodiscard]] DataType element(TensorId id) const { return graph_.tensors[id].type.element; }
  /// Of a tensor that must have so many axes. `role` names it in the error.
  [[nodiscard]] Dims shape(TensorId id, size_t rank, std::string_view role) const;
  void require_shape(TensorId id, const Dims& wanted, std::string_view role) const;

  TensorId constant(Array array);
  TensorId constant(std::span<const int64_t> values, const Dims& shape);
  TensorId constant(std::span<const int64_t> list) { return constant(list, {std::ssize(list)}); }
  TensorId scalar(float value, DataType element);
  TensorId filled(float value, DataType element, const Dims& shape) {
    return broadcast(scalar(value, element), shape);
  }
  /// The int32 constant first, first + 1, ...
  TensorId counting(int64_t first, const Dims& shape);
  /// From the constants start, limit and delta.
  TensorId progression(const std::array<TensorId, 3>& operands);

  /// For a node whose result's shape the caller knows. No attributes are the defaults.
  TensorId add(OpKind kind, const NodeInputs& inputs, const TensorType& result,
               const Attributes& attributes = {});
  /// The operator infers the shapes, and `results` give the rest of the types.
  std::vector<TensorId> infer(OpKind kind, const NodeInputs& inputs,
                              const std::vector<TensorType>& results, const Attributes& attributes);
  TensorId infer(OpKind kind, const NodeInputs& inputs, const TensorType& result,
                 const Attributes& attributes = {});
  /// The same, for a result with the first input's element type.
  TensorId apply(OpKind kind, const std::vector<TensorId>& inputs,
                 const Attributes& attributes = {});
  /// With an activation for the node that was added last, which gave `result`.
  TensorId within(Activation limits, TensorId result);
  TensorId clamped(TensorId id, Activation limits) {
    return within(limits, apply(OpKind::clamp, {id}));
  }
  TensorId selected(TensorId mask, TensorId chosen, TensorId other);
  TensorId reduced(OpKind kind, TensorId id, const Ints& axes, bool keep_dims);
  TensorId broadcast(TensorId id, const Dims& shape);

  /// These add nothing if the tensor is that way already.
  TensorId reshaped(TensorId id, std::span<const int64_t> shape);
  TensorId reshaped(TensorId id, std::initializer_list<int64_t> shape) {
    return reshaped(id, std::span(shape.begin(), shape.size()));
  }
  TensorId cast(TensorId id, DataType element);
  TensorId sliced(TensorId id, size_t axis, int64_t first, int64_t count, int64_t step = 1);
  TensorId joined(const std::vector<TensorId>& parts, size_t axis);

  TensorId transposed(TensorId id, std::span<const int64_t> order);
  /// Without that axis, and with a new one.
  TensorId at(TensorId id, size_t axis, int64_t position);
  TensorId stacked(const std::vector<TensorId>& parts, int64_t axis);
  /// x times the transpose of `weights`, plus the bias.
  TensorId weighed(TensorId x, TensorId weights, std::optional<TensorId> bias = {});

 private:
  [[nodiscard]] Node new_node(OpKind kind, const NodeInputs& inputs,
                              const Attributes& attributes) const;
  TensorId new_result(const TensorType& type);

  Graph& graph_;
  std::string name_;
  std::string op_;
  size_t position_;
};

}  // namespace tilesim
