#include <list>

#include "compiler/transforms/transforms.h"

namespace tilesim {
namespace {

class Delayer {
 public:
  explicit Delayer(const Graph& graph)
      : graph_(graph), reads_(graph.tensors.size()), waiting_(graph.tensors.size()) {
    for (const Node& node : graph.nodes) {
      for (const TensorId id : data_inputs(node)) ++reads_[id];
    }
  }

  /// The nodes' positions, in their new order.
  std::vector<size_t> run() && {
    std::vector<bool> is_input(graph_.tensors.size());
    for (const TensorId id : graph_.inputs) is_input[id] = true;
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      const Node& node = graph_.nodes[index];
      const std::vector<TensorId> inputs = data_inputs(node);
      std::list<size_t> chain = take_chains_to_row(index);
      const bool continues = inputs.size() == 1 && !chain.empty();
      const auto is_own = [&](TensorId id) {
        return reads_[id] == 1 && (continues || is_input[id]);
      };
      chain.push_back(index);
      if (node.outputs.size() == 1 && is_a_whole_row(index) && !node.uses_variable() &&
          std::ranges::all_of(inputs, is_own) && reads_[node.outputs[0]] > 0) {
        waiting_[node.outputs[0]] = std::move(chain);
      } else {
        order_.insert(order_.end(), chain.begin(), chain.end());
      }
    }
    return std::move(order_);
  }

 private:
  [[nodiscard]] std::vector<TensorId> data_inputs(const Node& node) const {
    std::vector<TensorId> ids;
    for (const std::optional<TensorId> id : node.inputs) {
      if (id && !graph_.data_of(*id)) ids.push_back(graph_.stored_as(*id));
    }
    return ids;
  }

  /// Those that the rest of the node's row needs too, so that nothing comes between its nodes.
  std::list<size_t> take_chains_to_row(size_t index) {
    const std::vector<Node>& nodes = graph_.nodes;
    std::list<size_t> chains;
    if (index > 0 && nodes[index].shares_row_with(nodes[index - 1])) return chains;
    for (size_t i = index;
         i == index || (i < nodes.size() && nodes[i].shares_row_with(nodes[i - 1])); ++i) {
      for (const TensorId id : data_inputs(nodes[i])) chains.merge(waiting_[id]);
    }
    return chains;
  }

  /// The nodes that one operator of the model has become stay together.
  [[nodiscard]] bool is_a_whole_row(size_t index) const {
    const std::vector<Node>& nodes = graph_.nodes;
    return (index == 0 || !nodes[index].shares_row_with(nodes[index - 1])) &&
           (index + 1 == nodes.size() || !nodes[index + 1].shares_row_with(nodes[index]));
  }

  const Graph& graph_;
  // Both are by tensor.
  std::vector<int64_t> reads_;
  std::vector<std::list<size_t>> waiting_;  // the nodes that lead to it and are yet to be placed
  std::vector<size_t> order_;
};

}  // namespace

void delay_input_chains(Graph& graph) {
  std::vector<Node> nodes;
  nodes.reserve(graph.nodes.size());
  for (const size_t index : Delayer(graph).run()) nodes.push_back(std::move(graph.nodes[index]));
  graph.nodes = std::move(nodes);
}

}  // namespace tilesim
