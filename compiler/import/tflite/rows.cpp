// Follows the rows of a batch through a model. Where they lie apart in a tensor, exactly one of its
// axes grows with the batch, and the rows take turns along it.

#include "compiler/import/tflite/rows.h"

#include "compiler/graph/movement_shapes.h"
#include "compiler/ops/op_def.h"

namespace tilesim::tflite {
namespace {

/// Position p of `axis` belongs to row p / turn, modulo the number of rows.
struct Rows {
  size_t axis;
  int64_t turn;
};

class Tracker {
 public:
  Tracker(const Graph& one, const Graph& many, int64_t count)
      : one_(one), many_(many), count_(count) {}

  bool run() && {
    for (const TensorId id : many_.inputs) {
      if (grows(id) && !place(id, 1)) return false;
    }
    const auto joins = [&](TensorId id) {
      return rows_.contains(id) && rows_.at(id).axis == 0 && one_.tensors[id].type.shape[0] == 1;
    };
    return std::ranges::all_of(many_.nodes, [&](const Node& node) { return follow(node); }) &&
           std::ranges::all_of(many_.outputs, joins);
  }

 private:
  [[nodiscard]] const Dims& shape(TensorId id) const { return many_.tensors[id].type.shape; }
  [[nodiscard]] bool grows(TensorId id) const { return shape(id) != one_.tensors[id].type.shape; }

  [[nodiscard]] std::optional<size_t> growing_axis(TensorId id) const {
    const Dims& single = one_.tensors[id].type.shape;
    for (size_t axis = 0; axis < single.size() && single.product() > 0; ++axis) {
      Dims grown = single;
      grown[axis] *= count_;
      if (grown == shape(id)) return axis;
    }
    return std::nullopt;
  }

  [[nodiscard]] int64_t elements_after(TensorId id, size_t axis) const {
    return shape(id).part(axis + 1, shape(id).size()).product();
  }

  bool place(TensorId id, int64_t turn) {
    const std::optional<size_t> axis = growing_axis(id);
    if (!axis || one_.tensors[id].type.shape[*axis] % turn != 0) return false;
    rows_[id] = {*axis, turn};
    return true;
  }

  /// Whether a constant that follows from the batch size does more than pass that size on.
  [[nodiscard]] bool uses_batch_size(const Node& node, size_t i) const {
    const std::optional<ByteView>& a = one_.data_of(*node.inputs[i]);
    const std::optional<ByteView>& b = many_.data_of(*node.inputs[i]);
    if (!a && !b) return false;
    if (a && b && (a->data() == b->data() || std::ranges::equal(*a, *b))) return false;
    if (node.is({OpKind::slice, OpKind::strided_slice})) return i != 2;
    return !node.is(
               {OpKind::broadcast_to, OpKind::reshape, OpKind::tile, OpKind::transpose_conv}) ||
           !definition_of(node.kind).decides_shape(i);
  }

  [[nodiscard]] bool mixes(const Node& node, Mixing mixing, size_t i, size_t axis) const {
    const OpView op{many_, node};
    const Dims& input = op.input_shape(i);
    switch (mixing) {
      case Mixing::none:
      case Mixing::reshapes: return false;
      case Mixing::last_axis: return axis + 1 == input.size();
      case Mixing::image: return i > 0 || axis > 0;
      case Mixing::weighs_rows: return i > 0;
      case Mixing::reverses: return ReducedShape(input, op.integers(1)).with_ones[axis] == 1;
      case Mixing::slices: {
        if (node.kind == OpKind::slice) return shape(node.outputs[0])[axis] != input[axis];
        const StridedSlice slice(input, op.integers(1), op.integers(2), op.integers(3),
                                 op.attributes<SliceMasks>());
        const Stretch taken = slice.taken[axis];
        return taken.count != input[axis] || taken.step != 1;
      }
      case Mixing::gathers:  // a row's indices must not reach into another's table
        return i == 1 && rows_.contains(*node.inputs[0]) &&
               (node.kind != OpKind::gather || op.attributes<GatherAttributes>().batch_axes <= 0 ||
                axis > 0);
      default: return true;
    }
  }

  /// For a node that keeps the order of groups of `from` elements, and makes `to` of each.
  bool follow_in_order(const Node& node, int64_t from, int64_t to) {
    const Rows rows = rows_.at(*node.inputs[0]);
    const int64_t elements = rows.turn * elements_after(*node.inputs[0], rows.axis);
    const std::optional<size_t> axis = growing_axis(node.outputs[0]);
    if (!axis || elements % from != 0) return false;
    const int64_t after = elements_after(node.outputs[0], *axis);
    const int64_t made = elements / from * to;
    return made % after == 0 && place(node.outputs[0], made / after);
  }

  bool follow(const Node& node) {
    const Mixing mixing = definition_of(node.kind).mixing;
    std::optional<int64_t> turn;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i]) continue;
      if (uses_batch_size(node, i)) return false;
      const auto found = rows_.find(*node.inputs[i]);
      if (found == rows_.end()) continue;
      const Rows rows = found->second;
      if (mixes(node, mixing, i, rows.axis) || turn.value_or(rows.turn) != rows.turn) {
        return false;
      }
      turn = rows.turn;
    }
    if (!turn) return follow_shared(node);
    if (mixing == Mixing::reshapes) return follow_in_order(node, 1, 1);
    if (mixing == Mixing::weighs_rows) {
      const Dims& weights = shape(*node.inputs[1]);
      return follow_in_order(node, weights[1], weights[0]);
    }
    return std::ranges::all_of(node.outputs, [&](TensorId id) { return place(id, *turn); });
  }

  /// For a node whose inputs all rows share. It may repeat them for each row.
  bool follow_shared(const Node& node) {
    const auto grown = [&](TensorId id) { return grows(id); };
    if (std::ranges::none_of(node.outputs, grown)) return true;
    const TensorId id = node.outputs[0];
    const std::optional<size_t> axis = growing_axis(id);
    return node.is({OpKind::broadcast_to, OpKind::tile}) && axis &&
           place(id, shape(id)[*axis] / count_);
  }

  const Graph& one_;
  const Graph& many_;
  int64_t count_;
  std::map<TensorId, Rows> rows_;
};

}  // namespace

bool keeps_rows_apart(const Graph& one, const Graph& many, int64_t rows) {
  // A loop over the rows makes another graph.
  return one.tensors.size() == many.tensors.size() && Tracker(one, many, rows).run();
}

}  // namespace tilesim::tflite
