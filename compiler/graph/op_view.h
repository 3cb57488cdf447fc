#pragma once

#include "compiler/graph/graph.h"
#include "isa/config/tflite_rules.h"

namespace tilesim {

/// A node with the types and the constants of its graph. Each function throws an InputError if the
/// node lacks the thing.
class OpView {
 public:
  OpView(const Graph& graph, const Node& node) : graph_(&graph), node_(&node) {}

  [[nodiscard]] const Graph& graph() const { return *graph_; }
  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] const Dialect& dialect() const { return graph_->dialect_of(*node_); }
  /// Those that hold for this node under `numerics.reference`.
  [[nodiscard]] TfliteRules rules(TfliteReference chosen) const;
  [[nodiscard]] const Activation& activation() const { return node_->activation; }
  template <class Own>
  [[nodiscard]] const Own& attributes() const {
    return std::get<Own>(node_->attributes);
  }

  [[nodiscard]] size_t input_count() const { return node_->inputs.size(); }
  [[nodiscard]] size_t output_count() const { return node_->outputs.size(); }
  [[nodiscard]] bool has_input(size_t i) const { return i < input_count() && node_->inputs[i]; }
  [[nodiscard]] const TensorType& input_type(size_t i) const {
    return graph_->tensors[input_id(i)].type;
  }
  [[nodiscard]] const TensorType& output_type(size_t i = 0) const {
    return graph_->tensors[output_id(i)].type;
  }
  [[nodiscard]] const Dims& input_shape(size_t i) const { return input_type(i).shape; }
  [[nodiscard]] const Dims& input_shape(size_t i, size_t rank) const;

  /// The value of an input that is a constant.
  [[nodiscard]] const std::optional<ByteView>& constant(size_t i) const {
    return graph_->data_of(input_id(i));
  }
  /// The value of an input that decides a shape, with a list or with one number.
  [[nodiscard]] std::vector<int64_t> integers(size_t i) const;
  [[nodiscard]] int64_t integer(size_t i) const;

 protected:
  [[nodiscard]] TensorId input_id(size_t i) const;
  [[nodiscard]] TensorId output_id(size_t i) const;
  void rebind(const Node& node) { node_ = &node; }

 private:
  const Graph* graph_;
  const Node* node_;
};

inline bool is_size_type(DataType type) {
  return type == DataType::int32 || type == DataType::int64;
}

}  // namespace tilesim
