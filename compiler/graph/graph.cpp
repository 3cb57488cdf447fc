#include "compiler/graph/graph.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {

void Graph::allow_worked_out(int64_t bytes) {
  constexpr int64_t kInAnyModel = int64_t{256} << 20;
  constexpr int64_t kForEachStoredByte = 8;  // weights may be widened, and then transposed
  if (worked_out_bytes + bytes > kInAnyModel) {
    int64_t stored = -worked_out_bytes;
    for (const SharedBytes& kept : storage) stored += std::ssize(kept);
    const int64_t most = kInAnyModel + kForEachStoredByte * std::max<int64_t>(stored, 0);
    if (worked_out_bytes + bytes > most) {
      throw InputError(
          "the constants to be worked out take {} bytes or more; accepted: {}, which is 256 MiB "
          "and {} times what the model stores",
          with_commas(worked_out_bytes + bytes), with_commas(most), kForEachStoredByte);
    }
  }
  worked_out_bytes += bytes;
}

TensorId Graph::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return tensors.size() - 1;
}

bool Graph::is_output(TensorId id) const { return std::ranges::count(outputs, id) > 0; }

void check_dataflow(const Graph& graph) {
  std::vector<bool> defined;
  defined.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) defined.push_back(tensor.data.has_value());
  const auto define = [&](TensorId id) {
    if (defined[id]) {
      throw InputError("tensor '{}' gets a value twice", printable(graph.tensors[id].name));
    }
    defined[id] = true;
  };
  const auto use = [&](TensorId id) {
    if (!defined[graph.stored_as(id)] && graph.tensors[id].type.bytes() > 0) {
      throw InputError("tensor '{}' is used before it has a value",
                       printable(graph.tensors[id].name));
    }
  };

  for (const TensorId id : graph.inputs) define(id);
  for (const Node& node : graph.nodes) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id && node.problem.empty()) use(*id);
    }
    for (const TensorId id : node.outputs) define(id);
  }
  for (const TensorId id : graph.outputs) use(id);
  if (graph.outputs.empty()) throw InputError("the model has no outputs");
}

void check_node_count(size_t count) {
  if (count <= kMaxNodes) return;
  throw InputError("the model has {} nodes; accepted: up to {}", with_commas(count),
                   with_commas(kMaxNodes));
}

}  // namespace tilesim
