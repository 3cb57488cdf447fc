// What a table accepts is handed back from each node's result to its operands.

#include "compiler/backend/index_ranges.h"

#include <cmath>

#include "isa/program/checks.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

/// Whether the result stays within any range, around 0, that this operand is in.
bool passes_on(const Node& node, size_t operand) {
  using enum OpKind;
  if (node.is({concatenation, pack, maximum, minimum})) return true;
  if (node.is({select, select_v2})) return operand > 0;
  if (node.kind == split) return operand == 1;
  return operand == 0 && node.is({batch_to_space_nd,
                                  broadcast_to,
                                  cast,
                                  ceil,
                                  clamp,
                                  depth_to_space,
                                  expand_dims,
                                  floor,
                                  floor_mod,
                                  gather,
                                  gather_nd,
                                  max_pool_2d,
                                  mean,
                                  mirror_pad,
                                  pad,
                                  padv2,
                                  reduce_max,
                                  reduce_min,
                                  relu,
                                  reshape,
                                  resize_nearest_neighbor,
                                  reverse_v2,
                                  round,
                                  slice,
                                  space_to_batch_nd,
                                  space_to_depth,
                                  split_v,
                                  squeeze,
                                  strided_slice,
                                  tile,
                                  transpose,
                                  unpack});
}

/// Real limits, since the way to an index may lead through floats.
struct Interval {
  double low;
  double high;

  [[nodiscard]] Interval operator-() const { return {-high, -low}; }
  [[nodiscard]] Interval times(double factor) const {
    return factor < 0 ? (-*this).times(-factor) : Interval{low * factor, high * factor};
  }
  [[nodiscard]] Interval over(double divisor) const {
    return divisor < 0 ? (-*this).over(-divisor) : Interval{low / divisor, high / divisor};
  }
  [[nodiscard]] Interval within(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

class Ranges {
 public:
  explicit Ranges(const Graph& graph) : graph_(graph) {}

  std::map<TensorId, Bounds> run() {
    for (size_t index = graph_.nodes.size(); index-- > 0;) {
      const Node& node = graph_.nodes[index];
      if (!node.problem.empty() || node.outputs.empty()) continue;
      if (node.is({OpKind::gather, OpKind::gather_nd})) limit_indices(node);
      if (node.kind == OpKind::tensor_scatter) {
        const auto length = std::get<ScatterAttributes>(node.attributes).length;
        limit(node.inputs.at(2).value(), {0, static_cast<double>(length - 1)});
      }
      for (const TensorId result : node.outputs) {
        for (size_t i = 0; valid_.contains(result) && i < node.inputs.size(); ++i) {
          if (node.inputs[i]) hand_back(node, i, valid_.at(result));
        }
      }
    }
    std::map<TensorId, Bounds> ranges;
    for (const auto& [id, interval] : valid_) {
      ranges[id] = {std::llround(std::ceil(interval.low)), std::llround(std::floor(interval.high))};
    }
    return ranges;
  }

 private:
  [[nodiscard]] const TensorType& type_of(TensorId id) const { return graph_.tensors[id].type; }

  /// A demand that no whole number can meet as well as the earlier ones is dropped.
  void limit(TensorId id, Interval interval) {
    id = graph_.stored_as(id);
    if (graph_.data_of(id)) return;
    const Bounds all = possible_indices(type_of(id).element);
    interval = interval.within({static_cast<double>(all.min), static_cast<double>(all.max)});
    if (valid_.contains(id)) interval = interval.within(valid_.at(id));
    if (std::ceil(interval.low) <= interval.high) valid_[id] = interval;
  }

  void limit_indices(const Node& node) {
    if (node.inputs.size() < 2 || !node.inputs[0] || !node.inputs[1]) return;
    const Dims& table = type_of(*node.inputs[0]).shape;
    const Dims& listed = type_of(*node.inputs[1]).shape;
    const int64_t rank = std::ssize(table);
    const auto* gather = std::get_if<GatherAttributes>(&node.attributes);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const bool indexed = gather != nullptr ? axis == gather->axis || axis == gather->axis + rank
                                             : !listed.empty() && axis < listed.back();
      if (!indexed) continue;
      const auto size = static_cast<double>(table[axis]);
      limit(*node.inputs[1], {gather != nullptr && gather->negative_indices ? -size : 0, size - 1});
    }
  }

  /// The lowest and the highest element of a constant.
  [[nodiscard]] std::optional<Interval> constant(const Node& node, size_t operand) const {
    if (operand >= node.inputs.size() || !node.inputs[operand]) return std::nullopt;
    const std::optional<ByteView>& data = graph_.data_of(*node.inputs[operand]);
    if (!data || data->empty() || is_absent(*data)) return std::nullopt;
    const auto extremes = [](const auto& values) {
      const auto [low, high] = std::ranges::minmax(values);
      return Interval{static_cast<double>(low), static_cast<double>(high)};
    };
    const DataType element = type_of(*node.inputs[operand]).element;
    return is_float(element) ? extremes(decode_floats(element, *data))
                             : extremes(decode_integers(element, *data));
  }

  void hand_back(const Node& node, size_t operand, Interval result) {
    const TensorId id = *node.inputs[operand];
    if (passes_on(node, operand)) return limit(id, result);
    if (node.kind == OpKind::neg) return limit(id, -result);
    if (node.kind == OpKind::abs) return limit(id, {std::max(result.low, 0.0), result.high});
    if (node.kind == OpKind::sum && operand == 0) {
      const int64_t sums = std::max<int64_t>(type_of(node.outputs[0]).shape.product(), 1);
      const int64_t terms = std::max<int64_t>(type_of(id).shape.product() / sums, 1);
      return limit(id, result.over(static_cast<double>(terms)));
    }
    if (operand > 1) return;
    if (node.is({OpKind::add, OpKind::sub})) hand_back_sum(node, operand, result);
    if (node.kind == OpKind::mul || (node.is({OpKind::div, OpKind::floor_div}) && operand == 0)) {
      hand_back_product(node, operand, result);
    }
  }

  void hand_back_sum(const Node& node, size_t operand, Interval result) {
    const TensorId id = *node.inputs[operand];
    const bool subtracts = node.kind == OpKind::sub;
    if (const std::optional<Interval> other = constant(node, 1 - operand)) {
      const Interval added = subtracts && operand == 0 ? -*other : *other;
      const Interval rest{result.low - added.low, result.high - added.high};
      return limit(id, subtracts && operand == 1 ? -rest : rest);
    }
    // Two variables get half of the range each, or in a difference the upper and the lower half.
    if (!subtracts) return limit(id, result.over(2));
    const double half = std::floor(result.high / 2);
    limit(id, operand == 0 ? Interval{half + result.low, result.high} : Interval{0, half});
  }

  void hand_back_product(const Node& node, size_t operand, Interval result) {
    const TensorId id = *node.inputs[operand];
    const bool divides = node.kind != OpKind::mul;
    if (const std::optional<Interval> other = constant(node, 1 - operand)) {
      for (const double factor : {other->low, other->high}) {
        if (factor != 0) limit(id, divides ? result.times(factor) : result.over(factor));
      }
    } else if (!divides) {
      limit(id, {std::sqrt(std::max(result.low, 0.0)), std::sqrt(std::max(result.high, 0.0))});
    }
  }

  const Graph& graph_;
  std::map<TensorId, Interval> valid_;
};

}  // namespace

std::map<TensorId, Bounds> index_ranges(const Graph& graph) { return Ranges(graph).run(); }

}  // namespace tilesim
