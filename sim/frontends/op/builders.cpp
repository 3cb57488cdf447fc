#include "sim/frontends/op/builders.h"

#include "compiler/graph/shapes.h"
#include "isa/base/error.h"
#include "isa/layout/tile.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;
constexpr TensorId kX = 0;

GivenTensor given_x(const OpFlags& flags, DataType usual = int8) {
  return given_tensor(flags, "x", asks_for_codes(flags, "x") ? int8 : usual, std::nullopt);
}

GivenTensor given_w(const OpFlags& flags, const GivenTensor& x, const Shape& shape) {
  const bool codes = is_float(x.element) && asks_for_codes(flags, "w");
  return given_tensor(flags, "w", codes ? int8 : x.element, shape);
}

SingleOpGraphBuilder with_two_operands(const OpFlags& flags, OpKind kind, bool weights) {
  const GivenTensor x = given_x(flags);
  const Shape usual = weights && !x.shape.empty() ? Shape{x.shape.back()} : x.shape;
  SingleOpGraphBuilder builder(flags, {x, given_w(flags, x, usual)});
  const TensorId w = builder.add_given(1, weights);
  const Dims shape = broadcast_shape(builder.x().shape, builder.type(w).shape);
  builder.add_node(kind, {kX, w}, builder.result(shape));
  return builder;
}

OpKind conversion_to(const TensorType& type) {
  return is_float(type.element) ? OpKind::dequantize : OpKind::quantize;
}

Sliding::Pair pair_flag(const OpFlags& flags, const std::string& name, std::string_view otherwise,
                        Bounds bounds) {
  const std::vector<int64_t> values = flags.integers(name, otherwise, bounds);
  if (values.size() != 2) flags.refuse(name, "two integers");
  return {values[0], values[1]};
}

/// begin, end and step
std::array<int64_t, 3> slice_entry(const OpFlags& flags, std::string_view text, int64_t size) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > 3) flags.refuse("slice", "begin:end or begin:end:step");
  parts.resize(3);
  const auto number = [&](size_t i, int64_t otherwise) {
    const std::optional<int64_t> value = parts[i].empty() ? otherwise : parse_integer(parts[i]);
    if (!value || (i == 2 && value == 0)) flags.refuse("slice", "integers, and no step of 0");
    return *value;
  };
  const int64_t step = number(2, 1);
  return {number(0, step > 0 ? 0 : -1), number(1, step > 0 ? size : -size - 1), step};
}

/// ONNX has a grouped convolution instead, whose filter has its output channels first.
void put_channels_first(Graph& graph, TensorId filter) {
  Tensor& tensor = graph.tensors[filter];
  TensorType& type = tensor.type;
  const Tile moved =
      Tile::dense(Space::memory, {}, type.element, type.shape).permuted({3, 1, 2, 0});
  tensor.data = graph.keep(gather(moved, *tensor.data));
  type.shape = moved.shape;
  type.quantization.axis = 0;
}

}  // namespace

SingleOpGraphBuilder build_unary(const OpFlags& flags, OpKind kind) {
  SingleOpGraphBuilder builder(flags, {given_x(flags)});
  builder.add_node(kind, {kX}, builder.result(builder.x().shape));
  return builder;
}

SingleOpGraphBuilder build_sign(const OpFlags& flags, OpKind kind) {
  SingleOpGraphBuilder builder(flags, {given_x(flags)});
  const TensorType x = builder.x();
  const TensorType own = x.quantization.scales.empty() ? x : raw_sign_type(x.shape);
  const TensorType wanted = builder.result(x.shape, own);
  const TensorId signs = builder.add_node(kind, {kX}, own, {}, wanted == own ? "y" : "signs");
  if (wanted != own) builder.add_node(conversion_to(wanted), {signs}, wanted);
  return builder;
}

SingleOpGraphBuilder build_binary(const OpFlags& flags, OpKind kind) {
  return with_two_operands(flags, kind, /*weights=*/false);
}

SingleOpGraphBuilder build_prelu(const OpFlags& flags, OpKind kind) {
  return with_two_operands(flags, kind, /*weights=*/true);
}

SingleOpGraphBuilder build_reduction(const OpFlags& flags, OpKind kind) {
  SingleOpGraphBuilder builder(flags, {given_x(flags)});
  const int64_t rank = builder.given_rank();
  std::vector<int64_t> axes;
  for (const int64_t axis : axes_flag(flags, "axes", rank)) {
    if (builder.axes.keeps(axis, rank)) axes.push_back(builder.axes.position(axis, rank));
  }
  builder.add_node(kind, {kX, builder.add_integers("axes", axes)},
                   builder.result(ReducedShape(builder.x().shape, axes).with_ones),
                   ReduceAttributes{.keep_dims = true});
  return builder;
}

SingleOpGraphBuilder build_layer_normalization(const OpFlags& flags, OpKind kind) {
  const GivenTensor x = given_x(flags, float32);
  const int64_t rank = std::ssize(x.shape);
  const std::vector<int64_t> axes = axes_flag(flags, "axes", rank);
  if (axes[0] + std::ssize(axes) != rank) flags.refuse("axes", "the last axes, with no gap");
  const Shape row(x.shape.begin() + axes[0], x.shape.end());
  const bool has_gain = std::ranges::any_of(
      flags.given, [](const auto& flag) { return flag.first.starts_with('w'); });
  std::vector<GivenTensor> given = {
      x, has_gain ? given_w(flags, x, row)
                  : GivenTensor{"w", float32, {}, copy_of(bytes_of(std::array{1.0F}))}};
  if (flags.has("bias")) given.push_back(given_tensor(flags, "bias", float32, row));

  SingleOpGraphBuilder builder(flags, given);
  std::vector<TensorId> inputs = {kX};
  for (size_t i = 1; i < given.size(); ++i)
    inputs.push_back(builder.add_given(i, /*weights=*/true));
  const std::vector<float> epsilon = flags.floats("epsilon", "1e-5");
  if (epsilon.size() != 1) flags.refuse("epsilon", "one number");
  builder.add_node(kind, inputs, builder.result(builder.x().shape),
                   NormalizationAttributes{builder.axes.position(axes[0], rank), epsilon[0]});
  return builder;
}

SingleOpGraphBuilder build_slice(const OpFlags& flags, OpKind kind) {
  SingleOpGraphBuilder builder(flags, {given_x(flags)});
  const std::string text = flags.text("slice");
  std::vector<std::string_view> entries = split(text, ',');
  const int64_t rank = builder.given_rank();
  if (std::ssize(entries) > rank) flags.refuse("slice", fmt::format("up to {} ranges", rank));
  entries.resize(rank, ":");

  std::array<std::vector<int64_t>, 3> bounds;
  Dims shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t size = builder.given[0].shape[axis];
    const std::array<int64_t, 3> entry = slice_entry(flags, entries[axis], size);
    const int64_t count = Stretch(size, entry[0], entry[1], entry[2]).count;
    if (builder.axes.keeps(axis, rank)) {
      shape.push_back(count);
      for (size_t i = 0; i < entry.size(); ++i) bounds.at(i).push_back(entry.at(i));
    } else if (count == 0) {
      flags.refuse("slice", fmt::format("up to {} axes that are not of size 1", kMaxRank));
    }
  }
  const TensorType result = builder.result(shape, builder.x());
  if (builder.graph.dialect.ignores_scales && result.quantization != builder.x().quantization) {
    flags.refuse("format", "onnx, since TFLite's slice cannot change the encoding");
  }
  builder.add_node(
      kind,
      {kX, builder.add_integers("begin", bounds[0]), builder.add_integers("end", bounds[1]),
       builder.add_integers("step", bounds[2])},
      result);
  return builder;
}

SingleOpGraphBuilder build_depthwise(const OpFlags& flags, OpKind kind) {
  const GivenTensor x = given_x(flags);
  if (x.shape.size() != 4) flags.refuse("x-shape", "batch, rows, columns and channels");
  const GivenTensor w = given_w(flags, x, {1, 3, 3, x.shape[3]});
  if (w.shape.size() != 4 || w.shape[0] != 1 || x.shape[3] == 0 || w.shape[3] % x.shape[3] != 0) {
    flags.refuse("w-shape", fmt::format("1, rows, columns and a multiple of {}", x.shape[3]));
  }
  SingleOpGraphBuilder builder(flags, {x, w});
  std::vector<TensorId> inputs = {kX, builder.add_given(1, /*weights=*/true)};
  const Quantization scales = builder.type(inputs[1]).quantization;
  if (scales.scales.size() > 1 && scales.axis != 3) flags.refuse("w-axis", "3");
  if (flags.has("bias")) {
    const auto bias = given_tensor(flags, "bias", is_float(x.element) ? float32 : int32, Shape());
    if (bias.shape != Shape{w.shape[3]}) flags.refuse("bias", fmt::format("{} values", w.shape[3]));
    inputs.push_back(builder.add_constant("bias", {bias.element, {w.shape[3]}}, *bias.values));
  }

  constexpr std::array<std::string_view, 2> kPaddings = {"valid", "same"};
  const Sliding sliding{.step = pair_flag(flags, "stride", "1,1", {1, INT32_MAX}),
                        .dilation = pair_flag(flags, "dilation", "1,1", {1, INT32_MAX}),
                        .same_padding = flags.choice("padding", kPaddings) == 1};
  const Dims shape = {x.shape[0], slide_of(x.shape[1], w.shape[1], sliding, 0).output,
                      slide_of(x.shape[2], w.shape[2], sliding, 1).output, w.shape[3]};
  const bool grouped = builder.graph.dialect.accepts(kind) == 0;
  if (grouped) put_channels_first(builder.graph, inputs[1]);
  builder.add_node(grouped ? OpKind::conv_2d : kind, inputs, builder.result(shape),
                   ConvAttributes{sliding});
  return builder;
}

SingleOpGraphBuilder build_conversion(const OpFlags& flags, OpKind /*kind*/) {
  SingleOpGraphBuilder builder(flags, {given_x(flags, float32)});
  const TensorType x = builder.x();
  const TensorType result =
      builder.result(x.shape, {{is_float(x.element) ? int8 : x.element, {}, {{1}, {0}}}});
  builder.add_node(conversion_to(result), {kX}, result);
  return builder;
}

SingleOpGraphBuilder build_fake_quantize(const OpFlags& flags, OpKind kind) {
  SingleOpGraphBuilder builder(flags, {given_x(flags, float32)});
  const TensorType x = builder.x();
  constexpr std::array<std::string_view, 2> kFloats = {"float32", "float16"};
  const DataType scale_type = flags.choice("scale-type", kFloats) == 0 ? float32 : float16;
  Quantization grid = quantization_flags(flags, "y", x.shape, kInt32Bounds, builder.axes,
                                         builder.given_rank(), scale_type);
  const int64_t channels = x.shape[checked_axis(grid.axis, x.shape)];
  grid.scales.resize(channels, grid.scales[0]);
  grid.zero_points.resize(channels, grid.zero_points[0]);
  Bytes scales(channels * size_of(scale_type));
  Bytes zeros(channels * size_of(int32));
  encode_floats(scale_type, grid.scales, scales);
  encode_integers(int32, grid.zero_points, zeros);

  const auto [low, high] = pair_flag(flags, "levels", "-128,127", kInt32Bounds);
  if (low > high) flags.refuse("levels", "the lower one first");
  builder.add_node(kind,
                   {kX, builder.add_constant("scale", {scale_type, {channels}}, scales),
                    builder.add_constant("zero", {int32, {channels}}, zeros)},
                   {type_flag(flags, "y-type", x.element), x.shape},
                   FakeQuantizeAttributes{.axis = grid.axis, .levels = {low, high}});
  Graph& graph = builder.graph;
  graph.outputs.push_back(graph.add({"mask", "mask", {boolean, x.shape}}));
  graph.nodes[0].outputs = graph.outputs;
  return builder;
}

}  // namespace tilesim
