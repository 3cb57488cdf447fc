#include "compiler/kernel/convolution.h"
#include "compiler/kernel/sparse_weights.h"
#include "compiler/kernel/vector_expression.h"
#include "isa/semantics/sparse_weights.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum ContractionBody::Loop;

/// Leaves one tap that lies past the end of a one-pixel image, and so adds nothing to the bias.
void replace_empty_sum(KernelBuilder& builder, Convolution& conv) {
  const Dims& shape = conv.output.shape;
  const BufferView nothing =
      builder.constant("nothing", DataType::int64, {1}, Bytes(sizeof(int64_t)));
  conv.input = nothing.as(conv.input.type).broadcast({shape[0], 1, 1, 1});
  conv.weights = nothing.as(conv.input.type).broadcast({shape[3], 1, 1, 1});
  conv.depthwise = false;
  conv.packed.reset();
  conv.sum.widening.reset();
  conv.window = {{{1, shape[1], 1, 1, 1, -1}, {1, shape[2], 1, 1, 1, -1}}};
}

bool is_pointwise(const Slide& slide) {
  return slide.taps == 1 && slide.pad == 0 && slide.position(slide.output - 1, 0) < slide.input;
}

/// Neither unit widens the weights of a depthwise convolution as it goes, so a kernel does so
/// first.
void widen_depthwise(KernelBuilder& builder, Convolution& conv) {
  const Widening widening = std::exchange(conv.sum.widening, {}).value();
  VectorExpression expression(builder);
  const auto by_channel = [&](const BufferView& table) {
    return convert(expression.read(table.permuted({0})), DataType::float32);
  };
  Value steps = convert(expression.read(conv.weights), DataType::float32);
  if (widening.zeros) steps = steps - by_channel(*widening.zeros);
  if (widening.zero != 0) steps = steps - static_cast<float>(widening.zero);
  conv.weights = builder.temporary(conv.input.type, conv.weights.shape);
  expression.write(conv.weights, steps * by_channel(widening.scales));
  expression.build();
}

/// The matrix unit takes 4-bit weights only two to a byte. An integer that has a byte to itself is
/// as good as one of 8 bits.
void pack_weights(KernelBuilder& builder, Convolution& conv) {
  BufferView& weights = conv.weights;
  if (conv.depthwise || weights.storage != Storage::constant) {
    weights.type = numpy_type(weights.type);
    return;
  }
  conv.packed = weights.type;
  Dims shape = weights.shape;
  shape.back() = ceil_div(shape.back(), 2);
  const ByteView all = builder.data_of(weights.buffer);
  weights = builder.constant(
      "packed_weights", DataType::uint8, shape,
      is_absent(all) ? absent_bytes(shape.product())
                     : ByteView(pack_rows(gather(weights.relative(), all), weights.shape.back())));
}

LoopNest loops_of(const Convolution& conv, int64_t depth) {
  const auto& [rows, columns] = conv.window;
  const int64_t groups = conv.input.shape[3] / depth;
  // A wrapping sum is the same in any order, and cutting channels first reloads the least.
  const bool any_order =
      conv.sum.accumulator.overflow == Overflow::wrap && !is_float(conv.input.type);
  return {.extents = {conv.input.shape[0], rows.output, columns.output, groups,
                      conv.output.shape[3] / groups, rows.taps, columns.taps, depth},
          .parallel = {{kBatch, kRow, kColumn}, {kGroup, kFilter}},
          .reduction =
              any_order ? Dims{kDepth, kTapRow, kTapColumn} : Dims{kTapRow, kTapColumn, kDepth}};
}

AffineIndex output_channel(const LoopNest& nest) {
  return {{{kGroup, nest.extents[kFilter]}, {kFilter}}};
}

KernelOperand weights_operand(const Convolution& conv, const ContractionBody& body,
                              const AffineIndex& channel) {
  const AffineIndex tap_row{{{kTapRow}}};
  const AffineIndex tap_column{{{kTapColumn}}};
  if (conv.depthwise) return {"weights", conv.weights, {tap_row, tap_column, channel}};
  KernelOperand weights{
      "weights",
      conv.weights,
      {channel, tap_row, tap_column, {.terms = {{kDepth}}, .divisor = conv.packed ? 2 : 1}}};
  if (body.sparsity != Sparsity::none) {
    weights.map.back().divisor = SparseFormat{body.sparsity}.channels();
    weights.map.emplace_back();
    weights.one_row = true;
  } else if (body.weights_per_image) {
    weights.map.insert(weights.map.begin(), AffineIndex{{{kBatch}}});
  } else {  // the array takes weights with any strides, so those that lie otherwise stay so
    weights.one_row = has_adjacent_channels(conv.weights);
  }
  return weights;
}

/// Constants come first, so that they can load while the input is still being computed.
void add_operands(const Convolution& conv, LoopNest& nest, ContractionBody& body) {
  const auto& [rows, columns] = conv.window;
  const AffineIndex batch{{{kBatch}}};
  const AffineIndex channel = output_channel(nest);
  const AffineIndex input_channel{{{kGroup, nest.extents[kDepth]}, {kDepth}}};
  nest.add_input(weights_operand(conv, body, channel));
  if (conv.sum.bias) body.bias = nest.add_input({"bias", *conv.sum.bias, {channel}});
  if (conv.sum.scales) body.scales = nest.add_input({"scales", *conv.sum.scales, {channel}});
  body.input = nest.add_input({"input",
                               conv.input,
                               {batch, window_index(rows, kRow, kTapRow),
                                window_index(columns, kColumn, kTapColumn), input_channel}});
  nest.outputs = {{"output", conv.output, {batch, {{{kRow}}}, {{{kColumn}}}, channel}}};
}

void add_sums(const Convolution& conv, LoopNest& nest, Unit unit,
              const Settings::Scratchpad& chip) {
  const bool floats = is_float(conv.input.type);
  const DataType type = floats ? DataType::float32 : conv.sum.accumulator.type();
  const Dims outputs = {kBatch, kRow, kColumn, kGroup, kFilter};
  nest.add_local({"sums", type, outputs, unit == Unit::matrix});
  if (unit == Unit::matrix && chip.accumulator_size) nest.locals[0].place = chip.accumulators();
  if (unit == Unit::matrix) return;
  // Room for products, for centred weights, or for a 1.
  nest.add_local(floats ? LocalBuffer{"spare", type, outputs}
                        : LocalBuffer{"spare", DataType::int32, {kGroup, kFilter}});
}

ContractionBody::Widening add_widening(const Widening& widening, LoopNest& nest) {
  AffineIndex block;
  if (widening.block < nest.extents[kDepth])
    block = {.terms = {{kDepth}}, .divisor = widening.block};
  const std::vector<AffineIndex> by_channel = {output_channel(nest), block};
  const size_t scales = nest.add_input({"weight_scales", widening.scales, by_channel});
  std::optional<size_t> zeros;
  if (widening.zeros) zeros = nest.add_input({"weight_zeros", *widening.zeros, by_channel});
  return {widening.block, scales, zeros, widening.zero};
}

}  // namespace

void convolve(KernelBuilder& builder, Convolution conv) {
  if (conv.output.elements() == 0) return;
  if (conv.input.elements() == 0 || conv.weights.elements() == 0) replace_empty_sum(builder, conv);
  const Settings& settings = builder.settings();
  const int64_t depth = conv.depthwise ? 1
                        : conv.packed  ? conv.input.shape[3]
                                       : conv.weights.shape.back();
  if (conv.depthwise && conv.sum.widening) widen_depthwise(builder, conv);
  const bool weights_per_image = conv.weights.rank() == 5;
  const Sparsity sparsity = store_sparse(builder, conv, depth);
  if (is_packable(conv.weights.type)) pack_weights(builder, conv);
  LoopNest nest = loops_of(conv, depth);
  // With one input channel it is an ordinary convolution, whose taps can fill the array's rows.
  const bool across_groups = conv.depthwise && nest.extents[kGroup] > 1;
  ContractionBody body{
      .unit = across_groups && !settings.matrix.depthwise ? Unit::vector : Unit::matrix,
      .window = conv.window,
      .depthwise = conv.depthwise,
      .across_groups = across_groups,
      .weights_per_image = weights_per_image,
      .packed = conv.packed,
      .sparsity = sparsity,
      .weight_zeros_differ = conv.sum.weight_zeros_differ,
      .block = conv.sum.block,
      .rounding = conv.sum.rounding,
      .accumulator = conv.sum.accumulator};
  add_operands(conv, nest, body);
  if (!settings.schedule.overlap_loads) nest.inputs[body.input].whole_in = 1;
  add_sums(conv, nest, body.unit, settings.scratchpad);
  if (conv.sum.widening) body.widening = add_widening(*conv.sum.widening, nest);
  builder.add(std::move(nest), body);
}

void simplify_pointwise(LoopNest& nest, ContractionBody& body, bool join_rows) {
  KernelOperand& input = nest.inputs[body.input];
  BufferView& output = nest.outputs[0].view;
  for (size_t axis = 0; axis < body.window.size(); ++axis) {
    Slide& slide = body.window.at(axis);
    if (!is_pointwise(slide) || (input.whole_in > 0 && slide.step > 1)) continue;
    input.view = input.view.slice(axis + 1, 0, slide.output, slide.step);
    slide = {slide.output, slide.output, 1};
  }
  const int64_t images = body.weights_per_image ? nest.extents[kBatch] : 1;
  const int64_t pixels = nest.extents.part(kBatch, kGroup).product() / images;
  const auto in_one_row = [&](const BufferView& view) {
    return view.reshaped({images, 1, pixels, view.shape[3]});
  };
  const auto takes_all = [](const Slide& slide) { return is_pointwise(slide) && slide.step == 1; };
  const std::optional<BufferView> flat_input =
      join_rows && std::ranges::all_of(body.window, takes_all) ? in_one_row(input.view)
                                                               : std::nullopt;
  if (const std::optional<BufferView> flat_output = in_one_row(output); flat_input && flat_output) {
    input.view = *flat_input;
    output = *flat_output;
    body.window = {{{1, 1, 1}, {pixels, pixels, 1}}};
    nest.extents = Dims{images, 1, pixels}.followed_by(nest.extents.part(kGroup, kDepth + 1));
  }
  input.map[kRow] = window_index(body.window[0], kRow, kTapRow);
  input.map[kColumn] = window_index(body.window[1], kColumn, kTapColumn);
}

}  // namespace tilesim
