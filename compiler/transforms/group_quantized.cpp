#include <cmath>
#include <map>
#include <utility>

#include "compiler/graph/shapes.h"
#include "compiler/ops/op_def.h"
#include "compiler/transforms/readers.h"
#include "compiler/transforms/transforms.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

void remove_unused_nodes(Graph& graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) needed[id] = true;
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](TensorId id) { return needed[id]; })) continue;
    for (const std::optional<TensorId> id : node->inputs) {
      if (id) needed[graph.stored_as(*id)] = true;
    }
    kept.push_back(std::move(*node));
  }
  graph.nodes.assign(std::move_iterator(kept.rbegin()), std::move_iterator(kept.rend()));
}

/// Whether it is a QUANTIZE whose scales are known, even if it has them as inputs too.
bool quantizes_to_type(const Graph& graph, const Node& node) {
  return is_plain(node, OpKind::quantize, 3) &&
         !graph.tensors[node.outputs[0]].type.quantization.scales.empty();
}

bool is_view(const Node& node) {
  return is_plain(node, OpKind::transpose, 2) || is_plain(node, OpKind::reshape, 2);
}

/// The axis of a product's weights that goes with the channels of its result.
int64_t channel_axis(const Node& node, const Dims& weights) {
  if (node.kind == OpKind::batch_matmul)
    return std::ssize(weights) -
           (std::get<MatMulAttributes>(node.attributes).transposed[1] ? 2 : 1);
  return node.kind == OpKind::transpose_conv ? 1 : 0;
}

class Grouper {
 public:
  explicit Grouper(Graph& graph)
      : graph_(graph), readers_(sole_readers(graph)), taken_(graph.nodes.size()) {}

  void run() {
    for (size_t index = 0; index < graph_.nodes.size(); ++index) {
      if (taken_[index]) continue;
      nodes_.push_back(graph_.nodes[index]);
      group(nodes_.back());
    }
    graph_.nodes = std::move(nodes_);
    remove_unused_nodes(graph_);

    // Codes whose floats turned out not to be needed take over their name.
    for (const Node& node : graph_.nodes) stand_ins_.erase(node.outputs[0]);
    for (const auto& [reals, codes] : stand_ins_)
      graph_.tensors[codes].id = graph_.tensors[reals].id;
  }

 private:
  /// The nodes after an operator that could become part of it.
  struct Tail {
    std::optional<size_t> clamp;
    /// Transpositions and reshapes before the QUANTIZE, which then move codes.
    std::vector<size_t> views;
    size_t quantize;
    TensorId codes;
  };

  [[nodiscard]] const TensorType& type(TensorId id) const { return graph_.tensors[id].type; }
  /// Only weights are read in 4 bits.
  [[nodiscard]] bool has_encoding(TensorId id, Encodings accepted) const {
    return (encoding_of(type(id)) & accepted) != 0 && !is_packable(type(id).element);
  }

  /// The codes that an input was dequantized from.
  [[nodiscard]] std::optional<TensorId> codes_of(std::optional<TensorId> reals,
                                                 Encodings accepted) const {
    const auto found = reals ? codes_.find(*reals) : codes_.end();
    if (found == codes_.end() || !has_encoding(found->second, accepted)) return std::nullopt;
    return found->second;
  }

  [[nodiscard]] std::optional<Tail> tail_of(const Node& node, Encodings accepted, bool may_clamp,
                                            bool past_views = false) const {
    std::optional<size_t> clamp;
    std::optional<size_t> next = readers_[node.outputs[0]];
    if (next && may_clamp && is_plain(graph_.nodes[*next], OpKind::clamp)) {
      clamp = std::exchange(next, readers_[graph_.nodes[*next].outputs[0]]);
    }
    std::vector<size_t> views;
    while (next && past_views && is_view(graph_.nodes[*next])) {
      next = readers_[graph_.nodes[views.emplace_back(*next)].outputs[0]];
    }
    if (!next || !quantizes_to_type(graph_, graph_.nodes[*next])) return std::nullopt;
    const TensorId codes = graph_.nodes[*next].outputs[0];
    if (!has_encoding(codes, accepted)) return std::nullopt;
    return Tail{clamp, views, *next, codes};
  }

  void take(Node& node, const Tail& tail) {
    if (tail.clamp) {
      node.activation = graph_.nodes[*tail.clamp].activation;
      node.fused.push_back(graph_.nodes[*tail.clamp].name);
      taken_[*tail.clamp] = true;
    }
    TensorId* result = node.outputs.data();
    for (const size_t view : tail.views) {
      TensorType codes = type(tail.codes);
      codes.shape = type(*result).shape;
      graph_.nodes[view].inputs[0] = *result =
          graph_.add({graph_.tensors[*result].name, "", codes});
      result = graph_.nodes[view].outputs.data();
    }
    *result = tail.codes;
    taken_[tail.quantize] = true;
  }

  /// The node writes codes of this type, and a DEQUANTIZE follows for whatever still wants floats.
  void keep_quantized(Node& node, const TensorType& result) {
    const TensorId reals = node.outputs[0];
    const Tensor& old = graph_.tensors[reals];
    const TensorId codes = graph_.add({old.name, "", result});
    node.outputs[0] = codes_[reals] = stand_ins_[reals] = codes;
    Node dequantize{OpKind::dequantize, node.name, {codes}, {reals}, QuantizeAttributes()};
    dequantize.source_op = node.source_op;
    nodes_.push_back(std::move(dequantize));  // which ends the life of `node`
  }

  void group_move(Node& node, Encodings accepted) {
    const std::optional<TensorId> codes = codes_of(node.inputs[0], accepted);
    if (!codes) return;
    TensorType result = type(*codes);
    result.shape = type(node.outputs[0]).shape;
    if (!result.quantization.per_tensor()) {  // only a transposition accepts that
      const std::vector<int64_t> axes =
          decode_integers(DataType::int64, *graph_.data_of(*node.inputs[1]));
      const Dims order = checked_permutation(axes, result.shape);
      result.quantization.axis = std::ranges::find(order, result.quantization.axis) - order.begin();
    } else if (const std::optional<Tail> tail = tail_of(node, accepted & ~kPerAxis, false)) {
      node.inputs[0] = codes;
      return take(node, *tail);
    }
    // A value to pad with might lie between two codes.
    if (node.kind == OpKind::pad && node.inputs.size() > 2 && node.inputs[2]) return;
    node.inputs[0] = codes;
    keep_quantized(node, result);
  }

  /// The bias as int32 in steps of `steps`. A constant in any other encoding is rounded to those,
  /// unless that moves it by more than `tolerance`.
  std::optional<TensorId> bias_codes(TensorId bias, const std::vector<double>& steps,
                                     double tolerance) {
    const TensorId stored = codes_of(bias, kEveryEncoding).value_or(bias);
    const auto [element, shape, quantization] = type(stored);
    const auto step = [&](size_t i) { return steps[i % steps.size()]; };
    const auto zero = [&, &zeros = quantization.zero_points](size_t i) {
      return zeros[i % zeros.size()];
    };
    const size_t count = shape.product();

    bool matches = element == DataType::int32;
    for (size_t i = 0; matches && i < count; ++i) {  // to within the rounding of a float32 product
      matches = zero(i) == 0 && std::abs(quantization.scale(i) / step(i) - 1) < 0x1p-22;
    }
    if (matches) return stored;
    const std::optional<ByteView> data = graph_.data_of(stored);
    if (!data) return std::nullopt;

    const auto floats = is_float(element) ? decode_floats(element, *data) : std::vector<float>();
    const auto integers =
        is_float(element) ? std::vector<int64_t>() : decode_integers(element, *data);
    std::vector<int32_t> codes(count);
    for (size_t i = 0; i < count; ++i) {
      const double real = is_float(element)
                              ? floats[i]
                              : static_cast<double>(integers[i] - zero(i)) * quantization.scale(i);
      if (!std::isless(std::abs(real / step(i)), INT32_MAX)) return std::nullopt;
      codes[i] = static_cast<int32_t>(std::nearbyint(real / step(i)));
      if (std::abs(codes[i] * step(i) - real) > tolerance) return std::nullopt;
    }
    const Tensor& old = graph_.tensors[bias];
    return graph_.add(
        {old.name, old.id, {DataType::int32, shape}, graph_.keep(copy_of(bytes_of(codes)))});
  }

  void group_product(Node& node, const Tail& tail, TensorId input) {
    const auto found = codes_.find(node.inputs.at(1).value());
    if (found == codes_.end()) return;
    const std::optional<TensorId> weights = found->second;
    const TensorType filter = type(*weights);
    if (filter.quantization.scales.empty() || size_of(filter.element) > 2 ||
        filter.element == DataType::uint16 ||  // whose zero point the array has no room for

        (!filter.quantization.per_tensor() &&
         filter.quantization.axis != channel_axis(node, filter.shape))) {
      return;
    }
    if (node.inputs.size() > 2 && node.inputs[2]) {
      if (type(*node.inputs[2]).shape.size() != 1) return;
      std::vector<double> steps;
      steps.reserve(filter.quantization.scales.size());
      for (const double scale : filter.quantization.scales)
        steps.push_back(scale * type(input).quantization.scale());
      const std::optional<TensorId> bias =
          bias_codes(*node.inputs[2], steps, type(tail.codes).quantization.scale() / 64);
      if (!bias) return;
      node.inputs[2] = bias;
    }
    node.inputs[0] = input;
    node.inputs[1] = weights;
    take(node, tail);
  }

  /// From codes to codes is one rescale, or nothing at all.
  void group_requantization(Node& node) {
    const std::optional<TensorId> codes = codes_of(node.inputs[0], kEveryEncoding);
    if (!codes) return;
    node.inputs = {codes};
    if (type(*codes) != type(node.outputs[0]) || has_encoding(*codes, kPerAxis)) return;
    node.kind = OpKind::reshape;
    node.attributes = {};
  }

  void group(Node& node) {
    if (is_plain(node, OpKind::dequantize)) codes_[node.outputs[0]] = *node.inputs[0];
    if (quantizes_to_type(graph_, node)) return group_requantization(node);
    const Encodings accepted = accepted_encodings(graph_.dialect, node.kind);
    if (accepted == 0 || node.inputs.empty()) return;
    const Grouping grouping = definition_of(node.kind).grouping;
    if (grouping == Grouping::none) return;
    if (!type(node.outputs[0]).quantization.scales.empty()) return;  // it writes codes as it is

    if (grouping == Grouping::moves) return group_move(node, accepted);
    if (grouping == Grouping::window || grouping == Grouping::product) {
      const std::optional<TensorId> input = codes_of(node.inputs[0], kQuantized);
      const std::optional<Tail> tail = tail_of(node, kQuantized, true, /*past_views=*/true);
      if (!input || !tail) return;
      if (grouping == Grouping::product) return group_product(node, *tail, *input);
      node.inputs[0] = input;
      return take(node, *tail);
    }

    for (std::optional<TensorId>& input : node.inputs) {
      if (const std::optional<TensorId> codes = codes_of(input, accepted)) input = codes;
    }
    if (grouping == Grouping::sign) {
      const TensorType& input = type(*node.inputs[0]);
      if (!input.quantization.scales.empty()) keep_quantized(node, raw_sign_type(input.shape));
    } else if (const auto tail = tail_of(node, accepted, grouping == Grouping::activated)) {
      take(node, *tail);
    }
  }

  Graph& graph_;
  std::vector<std::optional<size_t>> readers_;
  std::vector<bool> taken_;
  std::vector<Node> nodes_;
  std::map<TensorId, TensorId> codes_;      // by the floats that they give
  std::map<TensorId, TensorId> stand_ins_;  // those of them that this pass made
};

}  // namespace

void group_quantized(Graph& graph) { Grouper(graph).run(); }

}  // namespace tilesim
