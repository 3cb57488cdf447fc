#pragma once

#include "compiler/graph/graph.h"
#include "compiler/kernel/emission.h"

namespace tilesim {

/// Where each tensor of the graph lives at present, and which operator stored its bytes.
struct Placed {
  Home home;
  std::optional<size_t> writer;
};
using Placements = std::vector<std::optional<Placed>>;

/// Room in external memory for a tensor as the host sees it: dense, unless it has strides.
Home host_home(MemoryPlan& memory, const Tensor& tensor);

/// A result on the way to an operator's own, which is declared so that it can be dumped.
struct Stage {
  std::string name;
  Tile tile;
};

/// One node, as the function that lowers it sees it. What the function cannot accept it throws as
/// an InputError, and the compiler adds the node's name.
class OperatorContext {
 public:
  OperatorContext(const Graph& graph, Node node, Placements& placements, Emission& emission)
      : graph_(graph), node_(std::move(node)), placements_(placements), emission_(emission) {}

  [[nodiscard]] const Attributes& attributes() const { return node_.attributes; }
  [[nodiscard]] const Settings& settings() const { return emission_.settings(); }
  [[nodiscard]] bool is_tflite() const { return graph_.format == Format::tflite; }
  Emission& emission() { return emission_; }

  [[nodiscard]] size_t input_count() const { return node_.inputs.size(); }
  [[nodiscard]] size_t output_count() const { return node_.outputs.size(); }
  [[nodiscard]] bool has_input(size_t i) const { return i < input_count() && node_.inputs[i]; }
  [[nodiscard]] const TensorType& input_type(size_t i) const {
    return graph_.tensors[input_id(i)].type;
  }
  [[nodiscard]] const TensorType& output_type(size_t i = 0) const {
    return graph_.tensors[output_id(i)].type;
  }
  /// The value of an input that is a constant.
  [[nodiscard]] const std::optional<ByteView>& constant(size_t i) const {
    return graph_.data_of(input_id(i));
  }
  /// The value of an input that decides a shape.
  [[nodiscard]] std::vector<int64_t> shape_operand(size_t i, std::string_view role) const;

  /// The node that a constant input was folded from, if any.
  [[nodiscard]] const Node* origin(size_t i) const {
    return graph_.tensors[input_id(i)].folded_from.get();
  }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// From now on, input `i` is that tensor.
  void replace_input(size_t i, TensorId id) { node_.inputs.at(i) = id; }

  /// The input as it lies, with any strides.
  Tile input(size_t i);
  /// The input with its axes in `order`, or under another shape, and with adjacent channels. It is
  /// copied first if it does not lie that way; a constant is stored that way.
  Tile input_permuted(size_t i, const Dims& order);
  Tile input(size_t i, const Dims& shape);

  /// Makes room for a result, laid out like the largest input of its rank.
  Tile output_at(size_t i);
  Tile output() { return output_at(0); }
  /// Makes room for the first result, to be written with its axes in `order`, or under another
  /// shape, and with adjacent channels.
  Tile output_permuted(const Dims& order);
  Tile output(const Dims& shape);
  /// Makes a result a view of input `source`, which is free. An output of the model is copied.
  void view_as_output(size_t source, const Tile& view, size_t i = 0);

  Tile stage(std::string name, DataType type, const Dims& shape);
  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }

 private:
  [[nodiscard]] TensorId input_id(size_t i) const;
  [[nodiscard]] TensorId output_id(size_t i) const;
  Tile place_output(size_t i, Home home);

  const Graph& graph_;
  Node node_;
  Placements& placements_;
  Emission& emission_;
  std::vector<Home> copies_;
  std::vector<Stage> stages_;
};

}  // namespace tilesim
