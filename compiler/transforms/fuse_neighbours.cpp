#include <cmath>

#include "compiler/ops/op_def.h"
#include "compiler/transforms/readers.h"
#include "compiler/transforms/transforms.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

/// A clamp after a rounding is the same as before it, so long as nothing is rescaled in between.
bool fuse_clamp(const Graph& graph, Node& producer, const Node& clamp) {
  const bool clamps = clamp.is(
      {OpKind::clamp, OpKind::relu, OpKind::relu6, OpKind::relu_0_to_1, OpKind::relu_n1_to_1});
  if (!clamps || !is_plain(clamp, clamp.kind) || producer.kind == OpKind::none ||
      producer.activation != Activation()) {
    return false;
  }
  const Grouping grouping = definition_of(producer.kind).grouping;
  const TensorType& type = graph.tensors[producer.outputs[0]].type;
  const bool activates = grouping == Grouping::activated || grouping == Grouping::product;
  if (!activates || encoding_of(type) == kInteger || type != graph.tensors[clamp.outputs[0]].type) {
    return false;
  }
  producer.activation = clamp.activation;
  producer.outputs = clamp.outputs;
  producer.fused.push_back(clamp.name);
  return true;
}

bool has_finite_weights(const Graph& graph, const Node& conv) {
  if (conv.inputs.size() < 2 || !conv.inputs[1]) return false;
  const DataType element = graph.tensors[*conv.inputs[1]].type.element;
  const std::optional<ByteView> data = graph.data_of(*conv.inputs[1]);
  const auto finite = [](float weight) { return std::isfinite(weight); };
  return !is_float(element) || (data && std::ranges::all_of(decode_floats(element, *data), finite));
}

/// Taps outside an image add nothing, just as finite taps on a real zero do.
bool fuse_padding(const Graph& graph, const Node& pad, Node& conv) {
  if (!is_plain(pad, OpKind::pad, 3) ||
      std::get<PadAttributes>(pad.attributes).mode != PadMode::constant || pad.inputs.size() < 2 ||
      !pad.inputs[1] || (pad.inputs.size() > 2 && pad.inputs[2]) ||
      !(is_plain(conv, OpKind::conv_2d, 3) || is_plain(conv, OpKind::depthwise_conv_2d, 3)) ||
      conv.inputs[0] != pad.outputs[0] || !has_finite_weights(graph, conv)) {
    return false;
  }
  const TensorType& amounts = graph.tensors[*pad.inputs[1]].type;
  const std::optional<ByteView> data = graph.data_of(*pad.inputs[1]);
  TensorType padded = graph.tensors[*pad.inputs[0]].type;
  if (!data || is_float(amounts.element) || amounts.shape != Dims{4, 2} ||
      padded.shape.size() != 4) {
    return false;
  }

  const std::vector<int64_t> pads = decode_integers(amounts.element, *data);
  if (!std::ranges::all_of(pads, [](int64_t one) { return one >= 0 && one < 1 << 16; }))
    return false;
  Sliding sliding = sliding_of(conv.attributes);
  for (const size_t i : {0, 1}) {
    const size_t axis = i + (sliding.channels_first ? 2 : 1);
    sliding.pad_before.at(i) += pads[2 * axis];
    sliding.pad_after.at(i) += pads[2 * axis + 1];
    padded.shape[axis] += pads[2 * axis] + pads[2 * axis + 1];
  }
  if (padded != graph.tensors[pad.outputs[0]].type) return false;  // it does more than that
  sliding_of(conv.attributes) = sliding;
  conv.inputs[0] = pad.inputs[0];
  conv.fused.push_back(pad.name);
  return true;
}

}  // namespace

void fuse_neighbours(Graph& graph) {
  const std::vector<std::optional<size_t>> readers = sole_readers(graph);
  std::vector<bool> gone(graph.nodes.size());
  std::vector<Node> kept;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    Node& node = graph.nodes[index];
    if (gone[index]) continue;
    if (const auto next = node.outputs.size() == 1 ? readers[node.outputs[0]] : std::nullopt) {
      if (fuse_padding(graph, node, graph.nodes[*next])) continue;
      gone[*next] = fuse_clamp(graph, node, graph.nodes[*next]);
    }
    kept.push_back(std::move(node));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tilesim
