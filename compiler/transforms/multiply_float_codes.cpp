#include <algorithm>
#include <map>

#include "compiler/graph/shapes.h"
#include "compiler/ops/op_def.h"
#include "compiler/transforms/readers.h"
#include "compiler/transforms/transforms.h"

namespace tilesim {
namespace {

/// Whether it only scales 8-bit floats: all alike, or those of each column.
bool scales_float_codes(const Graph& graph, const Node& node, bool by_column) {
  if (!is_plain(node, OpKind::dequantize, 3) || node.inputs.size() < 2 || !node.inputs[1])
    return false;
  const TensorType& codes = graph.tensors[*node.inputs[0]].type;
  if (codes.element != DataType::float8e4m3fn && codes.element != DataType::float8e5m2)
    return false;
  if (node.inputs.size() > 2 && node.inputs[2]) {
    const std::optional<ByteView>& zeros = graph.data_of(*node.inputs[2]);
    if (!zeros || std::ranges::count(*zeros, 0) < std::ssize(*zeros)) return false;
  }
  const Dims& scales = graph.tensors[*node.inputs[1]].type.shape;
  const auto [axis, block] = std::get<QuantizeAttributes>(node.attributes);
  return scales.size() <= 1 && block == 0 &&
         (scales.product() == 1 ||
          (by_column && (axis == -1 || axis + 1 == std::ssize(codes.shape))));
}

void add_parts(Graph& graph, const Node& product, const Node& left, const Node& right) {
  const auto type_of = [&](std::optional<TensorId> id) { return graph.tensors[*id].type; };
  const auto add = [&](OpKind kind, std::vector<std::optional<TensorId>> inputs,
                       const Dims& shape) {
    Node node = product;
    node.kind = kind;
    node.inputs = std::move(inputs);
    if (kind != product.kind) node.attributes = definition_of(kind).attributes;
    node.outputs = {graph.add({.name = product.name, .type = {DataType::float32, shape}})};
    return graph.nodes.emplace_back(std::move(node)).outputs[0];
  };
  const Dims shape = type_of(product.outputs[0]).shape;
  const TensorId factor =
      add(OpKind::mul, {left.inputs[1], right.inputs[1]},
          broadcast_shape(type_of(left.inputs[1]).shape, type_of(right.inputs[1]).shape));
  const TensorId sums = add(product.kind, {left.inputs[0], right.inputs[0]}, shape);
  const TensorId scaled = add(OpKind::mul, {sums, factor}, shape);
  if (product.inputs.size() > 2 && product.inputs[2]) {
    add(OpKind::add, {scaled, product.inputs[2]}, shape);
  }
  graph.nodes.back().outputs = product.outputs;
}

}  // namespace

void multiply_float_codes(Graph& graph) {
  const std::vector<Node> nodes = std::exchange(graph.nodes, {});
  std::map<std::optional<TensorId>, const Node*> producers;
  for (const Node& node : nodes) {
    if (is_plain(node, OpKind::dequantize, 3)) producers[node.outputs[0]] = &node;
    const auto is_scaled = [&](size_t i, bool by_column) {
      const auto found = producers.find(node.inputs.at(i));
      return found != producers.end() && scales_float_codes(graph, *found->second, by_column);
    };
    if (is_plain(node, OpKind::batch_matmul, 3) && is_scaled(0, false) &&
        is_scaled(1, !std::get<MatMulAttributes>(node.attributes).transposed[1])) {
      add_parts(graph, node, *producers[node.inputs[0]], *producers[node.inputs[1]]);
    } else {
      graph.nodes.push_back(node);
    }
  }
}

}  // namespace tilesim
