#pragma once

#include "compiler/graph/graph.h"
#include "compiler/lowering/emission.h"

namespace tilesim {

/// Where each tensor of the graph lives at present, and which operator stored its bytes.
struct Placed {
  Home home;
  std::optional<size_t> writer;
};
using Placements = std::vector<std::optional<Placed>>;

/// One node, as the function that lowers it sees it. What the function cannot accept it throws as
/// an InputError, and the compiler adds the node's name.
class OperatorContext {
 public:
  OperatorContext(const Graph& graph, size_t node, Placements& placements, Emission& emission)
      : graph_(graph),
        index_(node),
        node_(graph.nodes[node]),
        placements_(placements),
        emission_(emission) {}

  [[nodiscard]] const Attributes& attributes() const { return node_.attributes; }
  [[nodiscard]] const Settings& settings() const { return emission_.settings(); }
  Emission& emission() { return emission_; }

  [[nodiscard]] bool has_input(size_t i) const {
    return i < node_.inputs.size() && node_.inputs[i];
  }
  [[nodiscard]] const TensorType& input_type(size_t i) const {
    return graph_.tensors[input_id(i)].type;
  }
  [[nodiscard]] const TensorType& output_type() const {
    return graph_.tensors[node_.outputs[0]].type;
  }

  /// The value of an input that decides a shape.
  [[nodiscard]] std::vector<int64_t> shape_operand(size_t i, std::string_view role) const;

  Tile input(size_t i);
  /// The input under another shape, copied first if its padding is in the way.
  Tile input(size_t i, const Dims& shape);

  /// Makes room for the result, which may be written under another shape.
  Tile output();
  Tile output(const Dims& shape);
  /// Makes the result a view of an input, if it can be one.
  bool try_view_as_output(size_t i);

 private:
  [[nodiscard]] TensorId input_id(size_t i) const;
  [[nodiscard]] bool is_graph_output() const;

  const Graph& graph_;
  size_t index_;
  const Node& node_;
  Placements& placements_;
  Emission& emission_;
  std::vector<Home> copies_;
};

}  // namespace tilesim
