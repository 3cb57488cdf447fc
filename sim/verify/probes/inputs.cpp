#include "sim/verify/probes/inputs.h"

#include "compiler/backend/index_ranges.h"
#include "isa/types/elements.h"

namespace tilesim::probes {
namespace {

/// The first node that reads the tensor, and the tensor as it reads it.
std::pair<const Node*, TensorId> first_use(const Graph& graph, TensorId tensor) {
  for (const Node& node : graph.nodes) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id && graph.stored_as(*id) == tensor) return {&node, *id};
    }
  }
  return {nullptr, tensor};
}

void choose_levels(const Graph& graph, Input& input) {
  if (input.range) {
    input.levels = *input.range;
  } else if (!is_float(input.type.element)) {
    const auto [min, max] = bounds_of(input.type.element);
    constexpr int64_t kMost = 1 << 24;  // so that sums have room
    input.levels = {std::max(min, -kMost), std::min(max, kMost)};
  } else {
    // Any float type holds these, and they are far enough apart for an exponential to overflow.
    input.levels = {-512, 512};
    input.unit = 0.125F;
    for (const Node* node = input.reader; node != nullptr;) {
      const TensorType& result = graph.tensors[node->outputs.at(0)].type;
      node = first_use(graph, node->outputs[0]).first;
      if (is_float(result.element)) continue;
      // Floats that get quantized have a level for each code.
      if (result.quantization.scales.empty() || size_of(result.element) > 2) return;
      const int64_t zero = result.quantization.zero_points.at(0);
      input.levels = {bounds_of(result.element).min - zero, bounds_of(result.element).max - zero};
      input.unit = result.quantization.scale();
      return;
    }
  }
}

}  // namespace

int64_t Input::level(int64_t element, double fraction) const {
  const std::vector<int64_t>& zeros = type.quantization.zero_points;
  const int64_t zero = zeros.empty() ? 0 : zeros[zeros.size() == 1 ? 0 : channel_of(type, element)];
  const auto reach = static_cast<double>(std::max(levels.max - zero, zero - levels.min));
  return std::clamp<int64_t>(zero + std::llrint(fraction * reach), levels.min, levels.max);
}

Inputs::Inputs(const Graph& graph, const Program& kernel) {
  const std::map<TensorId, Bounds> ranges = index_ranges(graph);
  const std::vector<const TensorDecl*> declared = kernel.tensors_with(TensorRole::input);
  for (const TensorId id : graph.inputs) {
    const auto [reader, seen] = first_use(graph, id);
    Input input{id, graph.tensors[seen].type, reader, graph.data_of(id)};
    if (inputs_.size() < declared.size()) input.range = declared[inputs_.size()]->range;
    if (ranges.contains(id)) {
      const Bounds valid = ranges.at(id);
      const Bounds own = input.range.value_or(valid);
      input.range = {std::clamp(own.min, valid.min, valid.max),
                     std::clamp(own.max, valid.min, valid.max)};
    }
    choose_levels(graph, input);
    input.first = std::exchange(size_, size_ + input.size());
    inputs_.push_back(std::move(input));
  }
}

const Input& Inputs::owner_of(int64_t position) const {
  return *(std::ranges::upper_bound(inputs_, position, {}, &Input::first) - 1);
}

std::vector<Array> Inputs::arrays(const Point& point) const {
  std::vector<Array> arrays;
  for (const Input& input : inputs_) {
    const auto& [element, shape, quantization] = input.type;
    const std::span levels = std::span(point).subspan(input.first, input.size());
    Bytes& data = arrays.emplace_back(Array{element, shape, Bytes(input.type.bytes())}).data;
    if (input.fixed) {
      data = copy_of(*input.fixed);
    } else if (is_float(element)) {
      std::vector<float> values(levels.begin(), levels.end());
      for (float& value : values) value *= input.unit;
      encode_floats(element, values, data);
    } else {
      encode_integers(element, levels, data);
    }
  }
  return arrays;
}

}  // namespace tilesim::probes
