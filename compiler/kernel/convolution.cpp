#include "compiler/kernel/convolution.h"

#include "compiler/kernel/vector_depthwise.h"
#include "compiler/kernel/widening.h"
#include "isa/semantics/matrix.h"

namespace tilesim {
namespace {

using enum ConvolutionNest::Loop;

bool has_weights_per_image(const Convolution& conv) { return conv.weights.rank() == 5; }

/// Leaves one tap that lies past the end of a one-pixel image, and so adds nothing to the bias.
void replace_empty_sum(Emission& emission, Convolution& conv) {
  const Dims& shape = conv.output.shape;
  const Tile nothing = emission.constant("nothing", DataType::int64, {1}, Bytes(sizeof(int64_t)));
  conv.input = nothing.as(conv.input.type).broadcast({shape[0], 1, 1, 1});
  conv.weights = nothing.as(conv.weights.type).broadcast({shape[3], 1, 1, 1});
  conv.depthwise = false;
  conv.window = {{{1, shape[1], 1, 1, 1, -1}, {1, shape[2], 1, 1, 1, -1}}};
}

bool is_pointwise(const Slide& slide) {
  return slide.taps == 1 && slide.pad == 0 && slide.position(slide.output - 1, 0) < slide.input;
}

/// A window of one tap reads only every step-th pixel, and can take its pixels in any shape.
void simplify_pointwise(Convolution& conv) {
  for (size_t axis = 0; axis < conv.window.size(); ++axis) {
    Slide& slide = conv.window.at(axis);
    if (!is_pointwise(slide)) continue;
    conv.input = conv.input.slice(axis + 1, 0, slide.output, slide.step);
    slide = {slide.output, slide.output, 1};
  }
  if (!std::ranges::all_of(conv.window, is_pointwise)) return;
  const int64_t images = has_weights_per_image(conv) ? conv.output.shape[0] : 1;
  const int64_t pixels = conv.output.shape.part(0, 3).product() / images;
  const std::optional<Tile> input = conv.input.reshaped({images, 1, pixels, conv.input.shape[3]});
  const std::optional<Tile> output =
      conv.output.reshaped({images, 1, pixels, conv.output.shape[3]});
  if (!input || !output) return;
  conv.input = *input;
  conv.output = *output;
  conv.window = {{{1, 1, 1}, {pixels, pixels, 1}}};
}

Cycles matrix_time(const Convolution& conv, const ConvolutionNest& loops, const Dims& size,
                   const Settings& settings) {
  const int64_t together = loops.across_groups ? size[kGroup] : 1;
  const MatrixWork work{size[kRow],
                        size[kColumn],
                        together * size[kFilter],
                        size[kTapRow] * size[kTapColumn],
                        size[kDepth],
                        loops.across_groups,
                        wider(conv.input.type, conv.weights.type)};
  const Cost cost = matrix_cost(work, settings.matrix);
  // The parts of a cut sum wait for each other's results.
  const Cycles hidden = loops.nest.is_split(size) ? Cycles(0) : cost.overlap;
  return (cost.total() - hidden) * (size[kBatch] * size[kGroup] / together);
}

/// What the instructions of one tile have in common.
Instruction matrix_instruction(const Convolution& conv, const ConvolutionNest& loops,
                               const Visit& visit) {
  const auto& [rows, columns] = conv.window;
  const Tile& input = visit.inputs[loops.input];
  const Tile& weights = visit.inputs[loops.weights];
  const int64_t together = loops.across_groups ? visit.size[kGroup] : 1;
  const Dims strides =
      conv.depthwise ? weights.permuted({2, 0, 1}).strides.followed_by({0}) : weights.strides;
  const auto pad = [&](const Slide& slide, size_t loop, size_t taps) {
    return window_origin(slide, visit, loop, taps) -
           slide.position(visit.start[loop], visit.start[taps]);
  };
  return {.opcode = loops.across_groups ? Opcode::mdepthwise : Opcode::mconv,
          .shape = {visit.size[kRow], visit.size[kColumn], together * visit.size[kFilter]},
          .dst_type = visit.outputs[0].type,
          .src_type = input.type,
          .src2_type = weights.type,
          .dst_strides = last_axes<3>(visit.outputs[0].strides, 0),
          .src_strides = last_axes<3>(input.strides, 0),
          .round = conv.sum.rounding,
          .window = {visit.size[kTapRow], visit.size[kTapColumn]},
          .src_shape = {input.shape[1], input.shape[2], together * visit.size[kDepth]},
          .weight_strides = last_axes<4>(strides, 0),
          .step = {rows.step, columns.step},
          .dilation = {rows.dilation, columns.dilation},
          .pad = {pad(rows, kRow, kTapRow), pad(columns, kColumn, kTapColumn)},
          .bias_type = conv.sum.bias ? conv.sum.bias->type : DataType::int32,
          .add_bias = conv.sum.bias.has_value(),
          .per_channel = conv.sum.scales.has_value(),
          .start = visit.first,
          .finish = visit.last,
          .acc_bits = conv.sum.accumulator.bits,
          .overflow = conv.sum.accumulator.overflow};
}

/// One instruction for each image and group of the tile.
void emit_tile(Emission& emission, const Convolution& conv, const ConvolutionNest& loops,
               const Visit& visit) {
  Primitive primitive(matrix_instruction(conv, loops, visit));
  if (!loops.floats) primitive.block = ParameterBlock::from(conv.sum.block);
  Instruction& instruction = primitive.instruction;
  const Tile& output = visit.outputs[0];
  const Tile& input = visit.inputs[loops.input];
  const Tile& weights = visit.inputs[loops.weights];
  const int64_t between_images = has_weights_per_image(conv) ? weights.strides[0] : 0;
  const int64_t groups = loops.across_groups ? 1 : visit.size[kGroup];
  Address sums = visit.scratch[0].address;
  for_each_index({visit.size[kBatch], groups}, [&](const Dims& at) {
    const int64_t channel = at[1] * loops.filters;
    const auto entry = [&](size_t list) { return visit.inputs[list].slice(0, channel, 1).address; };
    instruction.dst = output.address + Dims{at[0], 0, 0, channel}.dot(output.strides);
    instruction.src = input.address + Dims{at[0], 0, 0, at[1] * loops.depth}.dot(input.strides);
    instruction.src2 =
        weights.address + (at[0] * between_images + channel * instruction.weight_strides[0]);
    if (conv.sum.bias) instruction.bias = entry(loops.bias);
    if (conv.sum.scales) instruction.scales = entry(loops.scales);
    if (!visit.first || !visit.last) instruction.acc = sums;
    sums += partial_sums(instruction).bytes();
    emission.emit(primitive);
  });
}

}  // namespace

void convolve(Emission& emission, Convolution convolution) {
  if (convolution.output.elements() == 0) return;
  if (convolution.input.elements() == 0 || convolution.weights.elements() == 0) {
    replace_empty_sum(emission, convolution);
  }
  const Settings& settings = emission.settings();
  const std::optional<Home> whole_input =
      settings.schedule.overlap_loads ? std::nullopt : emission.bring_on_chip(convolution.input);
  simplify_pointwise(convolution);
  ConvolutionNest loops(convolution, settings);
  if (loops.across_groups && !settings.matrix.depthwise) {
    return convolve_on_vector(emission, convolution, std::move(loops));
  }
  loops.nest.compute = [&](const Dims& size) {
    return matrix_time(convolution, loops, size, settings);
  };
  loops.nest.splits_freely = settings.schedule.overlap_loads;
  if (settings.matrix.pipelined) loops.nest.latency = settings.matrix.startup;
  run_convolution_nest(emission, convolution, loops,
                       [&](const Visit& visit) { emit_tile(emission, convolution, loops, visit); });
}

}  // namespace tilesim
