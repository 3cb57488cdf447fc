#include "compiler/backend/caches.h"

#include <algorithm>

#include "compiler/graph/shapes.h"

namespace tilesim {
namespace {

bool has_other_readers(const Graph& graph, TensorId id, const Node& own) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto is_it = [&](std::optional<TensorId> input) {
      return input && graph.stored_as(*input) == id;
    };
    return std::ranges::count_if(node.inputs, is_it) > (&node == &own ? 1 : 0);
  });
}

}  // namespace

std::vector<Cache> find_caches(const Graph& graph) {
  std::vector<Cache> caches;
  for (const Node& node : graph.nodes) {
    if (!node.is({OpKind::concatenation, OpKind::tensor_scatter}) || !node.problem.empty() ||
        node.inputs.size() < 2 || !node.inputs[0]) {
      continue;
    }
    const TensorId id = *node.inputs[0];
    const Tensor& past = graph.tensors[id];
    const TensorType& present = graph.tensors[node.outputs[0]].type;
    if (!past.is_cache || past.data || past.type.shape.empty() || graph.is_output(id) ||
        !graph.is_output(node.outputs[0]) || past.type.element != present.element ||
        past.type.quantization != present.quantization ||
        std::ranges::count(caches, id, &Cache::past) > 0) {
      continue;
    }
    if (node.kind == OpKind::concatenation) {
      const int64_t axis = std::get<AxisAttributes>(node.attributes).axis;
      caches.push_back({id, node.outputs[0], checked_axis(axis, present.shape)});
    } else if (!has_other_readers(graph, id, node)) {  // which would see what it overwrites
      caches.push_back({id, node.outputs[0], std::get<ScatterAttributes>(node.attributes).axis});
    }
  }
  return caches;
}

}  // namespace tilesim
