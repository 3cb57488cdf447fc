#include "compiler/ops/support/narrow_weights.h"

#include <cmath>

#include "isa/types/elements.h"
#include "isa/types/type_set.h"

namespace tilesim {
namespace {

using enum DataType;

constexpr TypeSet kMatrixFloats = kWideFloatTypes | TypeSet{float8e4m3fn, float8e5m2};
constexpr TypeSet kCodeTypes = kMatrixFloats | TypeSet{int4, uint4, float4e2m1, int8, uint8, int16};

std::optional<WeightCodes> from_type(const TensorType& codes, int64_t channel_axis) {
  const auto& [scales, zero_points, axis] = codes.quantization;
  if (scales.empty() || (scales.size() > 1 && axis != channel_axis)) return std::nullopt;
  const Dims shape = {std::ssize(scales), 1};
  WeightCodes result;
  result.scales = {float32, shape, copy_of(bytes_of(scales))};
  result.zeros = {codes.element, shape, Bytes(scales.size() * size_of(codes.element))};
  encode_integers(codes.element, zero_points, result.zeros->data);
  return result;
}

/// Blocks must lie along the axis of a matrix that is summed over.
std::optional<WeightCodes> from_inputs(const Graph& graph, const Node& dequantize,
                                       int64_t channel_axis) {
  const Dims& shape = graph.tensors[dequantize.outputs[0]].type.shape;
  const auto [named_axis, block] = std::get<QuantizeAttributes>(dequantize.attributes);
  const int64_t axis = named_axis < 0 ? named_axis + std::ssize(shape) : named_axis;
  const bool for_all = graph.tensors[dequantize.inputs[1].value()].type.shape.product() == 1;
  const bool in_blocks = block > 0 && !for_all;
  if (!for_all && (in_blocks ? shape.size() != 2 || axis == channel_axis : axis != channel_axis)) {
    return std::nullopt;
  }
  const auto table = [&](TensorId id) {
    const TensorType& type = graph.tensors[id].type;
    const Tile stored = Tile::dense(Space::memory, {}, type.element, type.shape);
    const Tile rows = in_blocks ? stored.permuted({channel_axis, 1 - channel_axis})
                                : stored.reshaped({stored.elements(), 1}).value();
    return Array{type.element, rows.shape, gather(rows, graph.data_of(id).value())};
  };
  WeightCodes codes{.scales = table(*dequantize.inputs[1])};
  if (in_blocks) codes.block = block;
  if (dequantize.inputs.size() > 2 && dequantize.inputs[2])
    codes.zeros = table(*dequantize.inputs[2]);
  return codes;
}

}  // namespace

Widening WeightCodes::widening(KernelBuilder& builder, int64_t channels) const {
  const auto table = [&](std::string_view name, const Array& rows) {
    Bytes all(channels * rows.shape[1] * size_of(rows.element));
    for (size_t i = 0; i < all.size(); ++i) all[i] = rows.data[i % rows.data.size()];
    return builder.constant(name, rows.element, {channels, rows.shape[1]}, all);
  };
  Widening result{.block = block, .scales = table("weight_scales", scales)};
  if (!zeros) return result;
  const std::vector<float> values = decode_numbers(zeros->element, zeros->data);
  if (std::ranges::count(values, std::clamp(std::trunc(values[0]), -0x1p24F, 0x1p24F)) ==
      std::ssize(values)) {
    result.zero = static_cast<int32_t>(values[0]);
  } else {
    result.zeros = table("weight_zeros", *zeros);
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
  if (!narrow || op.input_type(1).bytes() == 0) return std::nullopt;
  const Node& origin = *op.origin(1);
  TensorType stored = op.graph().tensors[*narrow].type;
  const bool has_scale_input = origin.inputs.size() > 1 && origin.inputs[1];
  std::optional<WeightCodes> codes;
  if (has_scale_input || !kMatrixFloats.contains(stored.element)) {
    // The matrix unit rounds a widened weight to the type of the input.
    if (!kCodeTypes.contains(stored.element) ||
        op.input_type(1).element != op.input_type(0).element) {
      return std::nullopt;
    }
    if (origin.kind == OpKind::cast) stored.quantization = {{1}, {0}};
    codes = has_scale_input ? from_inputs(op.graph(), origin, channel_axis)
                            : from_type(stored, channel_axis);
    if (!codes) return std::nullopt;
  }
  op.replace_input(1, *narrow);
  return codes;
}

}  // namespace tilesim
