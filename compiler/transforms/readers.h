#pragma once

#include "compiler/graph/graph.h"

namespace tilesim {

/// For each tensor, the one node that reads it, if nothing else does and it is no output.
inline std::vector<std::optional<size_t>> sole_readers(const Graph& graph) {
  std::vector<std::optional<size_t>> readers(graph.tensors.size());
  std::vector<int64_t> reads(graph.tensors.size());
  for (const TensorId id : graph.outputs) ++reads[id];
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::optional<TensorId> id : graph.nodes[index].inputs) {
      if (!id) continue;
      const TensorId stored = graph.stored_as(*id);
      const bool sole = ++reads[stored] == 1 && stored == *id;
      readers[stored] = sole ? std::optional(index) : std::nullopt;
    }
  }
  return readers;
}

/// Whether the node is a sound one of that kind, with a result, and with from 1 to `most_inputs`
/// inputs.
inline bool is_plain(const Node& node, OpKind kind, size_t most_inputs = 1) {
  return node.kind == kind && node.problem.empty() && node.outputs.size() == 1 &&
         !node.inputs.empty() && node.inputs[0] && node.inputs.size() <= most_inputs;
}

}  // namespace tilesim
