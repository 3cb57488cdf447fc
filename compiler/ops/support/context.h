#pragma once

#include "compiler/graph/op_view.h"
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
class OperatorContext : public OpView {
 public:
  OperatorContext(const Graph& graph, const Node& node, Placements& placements, Emission& emission)
      : OpView(graph, node), placements_(placements), emission_(emission) {}

  [[nodiscard]] const Settings& settings() const { return emission_.settings(); }
  Emission& emission() { return emission_; }

  /// The node that a constant input was folded from, if any.
  [[nodiscard]] const Node* origin(size_t i) const {
    return graph().tensors[input_id(i)].folded_from.get();
  }
  /// From now on, input `i` is that tensor.
  void replace_input(size_t i, TensorId id);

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
  Tile place_output(size_t i, Home home);

  std::unique_ptr<Node> altered_;  // the node, once an input has been replaced
  Placements& placements_;
  Emission& emission_;
  std::vector<Home> copies_;
  std::vector<Stage> stages_;
};

}  // namespace tilesim
