#include "compiler/ops/support/narrow_weights.h"

#include "isa/types/elements.h"

namespace tilesim {
namespace {

std::vector<float> values_of(const Graph& graph, TensorId id) {
  const DataType element = graph.tensors[id].type.element;
  const ByteView data = graph.data_of(id).value();
  if (is_float(element)) return decode_floats(element, data);
  const std::vector<int64_t> integers = decode_integers(element, data);
  return {integers.begin(), integers.end()};
}

std::optional<WeightCodes> by_channel(const Quantization& quantization, int64_t channel_axis) {
  if (quantization.scales.empty()) return std::nullopt;
  if (!quantization.per_tensor() && quantization.axis != channel_axis) return std::nullopt;
  return WeightCodes{.scales = quantization.scales,
                     .zeros = {quantization.zero_points.begin(), quantization.zero_points.end()}};
}

/// Of a matrix whose blocks lie along the axis that is summed over.
std::optional<WeightCodes> by_block(const Graph& graph, const Node& dequantize,
                                    int64_t channel_axis) {
  const Dims& shape = graph.tensors[dequantize.outputs[0]].type.shape;
  const auto [axis, block] = std::get<QuantizeAttributes>(dequantize.attributes);
  if (shape.size() != 2 || block == 0 || (axis + 2) % 2 == channel_axis) {
    return std::nullopt;
  }
  const int64_t channels = shape[channel_axis];
  WeightCodes codes{.block = block, .blocks = ceil_div(shape[1 - channel_axis], block)};
  const std::vector<float> scales = values_of(graph, dequantize.inputs[1].value());
  if (std::ssize(scales) != channels * codes.blocks) return std::nullopt;
  const std::optional<TensorId> zero =
      dequantize.inputs.size() > 2 ? dequantize.inputs[2] : std::nullopt;
  const std::vector<float> zeros =
      zero ? values_of(graph, *zero) : std::vector<float>(scales.size());
  for (int64_t i = 0; i < std::ssize(scales); ++i) {
    const int64_t stored = channel_axis == 0 ? i : i % codes.blocks * channels + i / codes.blocks;
    codes.scales.push_back(scales[stored]);
    codes.zeros.push_back(zeros[stored]);
  }
  return codes;
}

}  // namespace

Widening WeightCodes::widening(KernelBuilder& builder, int64_t channels) const {
  const auto table = [&](std::string_view name, const std::vector<float>& values) {
    std::vector<float> all(channels * blocks);
    for (size_t i = 0; i < all.size(); ++i) all[i] = values[i % values.size()];
    return builder.constant(name, DataType::float32, {channels, blocks}, bytes_of(all));
  };
  Widening result{.type = widened, .block = block, .scales = table("weight_scales", scales)};
  if (std::ranges::count(zeros, zeros[0]) == std::ssize(zeros)) {
    result.zero = static_cast<int32_t>(zeros[0]);
  } else {
    result.zeros = table("weight_zeros", zeros);
  }
  return result;
}

std::optional<TensorId> narrow_origin(const OperatorContext& op, size_t i) {
  const Node* origin = op.origin(i);
  const DataType widened = op.input_type(i).element;
  if (origin == nullptr || !origin->is({OpKind::dequantize, OpKind::cast}) || !is_float(widened))
    return std::nullopt;
  const TensorId narrow = origin->inputs.at(0).value();
  if (size_of(op.graph().tensors[narrow].type.element) >= size_of(widened)) return std::nullopt;
  return narrow;
}

std::optional<WeightCodes> take_narrow_weights(OperatorContext& op, int64_t channel_axis) {
  const std::optional<TensorId> narrow = narrow_origin(op, 1);
  if (!narrow) return std::nullopt;
  const Node* origin = op.origin(1);
  const TensorType& stored = op.graph().tensors[*narrow].type;
  std::optional<WeightCodes> codes;
  if (!is_float(stored.element)) {
    const bool has_scale_input = origin->inputs.size() > 1 && origin->inputs[1];
    codes = origin->kind == OpKind::cast ? by_channel({{1}, {0}}, channel_axis)
            : has_scale_input            ? by_block(op.graph(), *origin, channel_axis)
                                         : by_channel(stored.quantization, channel_axis);
    if (!codes) return std::nullopt;
    codes->widened = op.input_type(1).element;
  }
  op.replace_input(1, *narrow);
  return codes;
}

}  // namespace tilesim
