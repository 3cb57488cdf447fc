#include "compiler/tflite/computed_shapes.h"

#include <set>
#include <utility>

#include "compiler/graph/shapes.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/readers.h"
#include "isa/base/error.h"
#include "isa/data/elements.h"

namespace tilesim {
namespace {

bool is_size_type(DataType type) { return type == DataType::int32 || type == DataType::int64; }

class Resolver {
 public:
  explicit Resolver(Graph& graph) : graph_(graph) {}

  /// Returns whether nothing is left of the node.
  bool resolve(Node& node) {
    if (is_plain(node, "SHAPE")) return give(node, input(node, 0).type.shape);
    const bool has_two = node.inputs.size() >= 2 && node.inputs[1];
    if (!is_plain(node, node.op, SIZE_MAX)) return false;
    if (node.op == "REDUCE_PROD" && has_two) return multiply(node);
    if (node.op == "FILL" && has_two) {
      std::swap(node.inputs[0], node.inputs[1]);
      node.source_op = std::exchange(node.op, "BROADCAST_TO");
    }

    const auto follows = [&](std::optional<TensorId> id) { return id && computed_.contains(*id); };
    if (node.op != "SPACE_TO_BATCH_ND" && std::ranges::none_of(node.inputs, follows)) return false;
    TensorType& result = graph_.tensors[node.outputs[0]].type;
    const Dims stored = result.shape;
    if (has_two) result.shape = checked_shape(shape_of(node).value_or(stored), result.element);
    const bool folded = fold_node(graph_, node);
    if (folded || result.shape != stored) computed_.insert(node.outputs[0]);
    return folded;
  }

 private:
  [[nodiscard]] const Tensor& input(const Node& node, size_t i) const {
    return graph_.tensors[*node.inputs[i]];
  }

  /// Empty unless it is a constant list of sizes.
  static std::optional<Dims> sizes_in(const Tensor& tensor) {
    const TensorType& type = tensor.type;
    if (!tensor.data || !is_size_type(type.element) || type.shape.size() > 1 ||
        type.shape.product() > int64_t{kMaxRank}) {
      return std::nullopt;
    }
    return Dims(decode_integers(type.element, *tensor.data));
  }

  bool give(const Node& node, const Dims& sizes) {
    Tensor& result = graph_.tensors[node.outputs[0]];
    if (!is_size_type(result.type.element) || result.type.shape.product() != std::ssize(sizes))
      return false;
    Bytes bytes(result.type.bytes());
    encode_integers(result.type.element, sizes, bytes);
    result.data = graph_.keep(std::move(bytes));
    computed_.insert(node.outputs[0]);
    return true;
  }

  bool multiply(const Node& node) {
    const std::optional<Dims> sizes = sizes_in(input(node, 0));
    const std::optional<Dims> axes = sizes_in(input(node, 1));
    return sizes && (axes == Dims{0} || axes == Dims{-1}) &&
           kInt32Bounds.contains(sizes->product()) && give(node, {sizes->product()});
  }

  [[nodiscard]] std::optional<Dims> shape_of(const Node& node) const {
    const Dims& first = input(node, 0).type.shape;
    const Dims& second = input(node, 1).type.shape;
    Dims images = graph_.tensors[node.outputs[0]].type.shape;
    const bool spreads = node.op == "SPACE_TO_BATCH_ND";  // as in a dilated convolution
    if ((spreads || node.op.ends_with("CONV_2D")) && !first.empty() && !images.empty()) {
      const Dims blocks = spreads ? sizes_in(input(node, 1)).value_or(Dims()) : Dims();
      images[0] = blocks.followed_by({first[0]}).product();
      return images;
    }
    if (node.op == "FULLY_CONNECTED" && second.size() == 2 && second[1] > 0 && !first.empty()) {
      const Dims rows = node.attributes.keep_dims ? first.part(0, first.size() - 1)
                                                  : Dims{first.product() / second[1]};
      return rows.followed_by({second[0]});
    }
    if (node.op == "BATCH_MATMUL" && first.size() >= 2 && second.size() >= 2) {
      return product_shape(first, second, node.attributes);
    }
    if (node.op != "RESHAPE" && node.op != "BROADCAST_TO") return std::nullopt;
    std::optional<Dims> shape = sizes_in(input(node, 1));
    for (size_t axis = 0; shape && axis < shape->size(); ++axis) {
      if ((*shape)[axis] != -1) continue;
      (*shape)[axis] = 1;
      (*shape)[axis] = first.product() / std::max<int64_t>(shape->product(), 1);
    }
    return shape;
  }

  Graph& graph_;
  std::set<TensorId> computed_;  // values that follow from a shape, and tensors whose shape changed
};

}  // namespace

void resolve_computed_shapes(Graph& graph) {
  Resolver resolver(graph);
  std::vector<Node> kept;
  for (Node& node : graph.nodes) {
    try {
      if (resolver.resolve(node)) continue;
    } catch (const InputError& error) {
      node.problem = error.what();
    }
    kept.push_back(std::move(node));
  }
  graph.nodes = std::move(kept);
}

}  // namespace tilesim
