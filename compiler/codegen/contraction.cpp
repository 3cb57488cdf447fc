#include "compiler/codegen/tile_instance.h"
#include "compiler/codegen/vector_depthwise.h"
#include "isa/instructions/footprint.h"

namespace tilesim {
namespace {

using enum ContractionBody::Loop;
constexpr size_t kWeights = ContractionBody::kWeights;

/// What the instructions of one tile have in common.
Instruction matrix_instruction(const ContractionBody& body, const TileInstance& tile) {
  const auto& [rows, columns] = body.window;
  const Tile& input = tile.inputs[body.input];
  const Tile& weights = tile.inputs[kWeights];
  const int64_t together = body.across_groups ? tile.size[kGroup] : 1;
  const Dims strides =
      body.depthwise ? weights.permuted({2, 0, 1}).strides.followed_by({0}) : weights.strides;
  const auto pad = [&](const Slide& slide, size_t loop, size_t taps) {
    return tile.window_origin(slide, loop, taps) -
           slide.position(tile.start[loop], tile.start[taps]);
  };
  return {.opcode = body.across_groups ? Opcode::mdepthwise : Opcode::mconv,
          .shape = {tile.size[kRow], tile.size[kColumn], together * tile.size[kFilter]},
          .dst_type = tile.outputs[0].type,
          .src_type = input.type,
          .src2_type = weights.type,
          .dst_strides = last_axes<3>(tile.outputs[0].strides, 0),
          .src_strides = last_axes<3>(input.strides, 0),
          .round = body.rounding,
          .window = {tile.size[kTapRow], tile.size[kTapColumn]},
          .src_shape = {input.shape[1], input.shape[2], together * tile.size[kDepth]},
          .weight_strides = last_axes<4>(strides, 0),
          .step = {rows.step, columns.step},
          .dilation = {rows.dilation, columns.dilation},
          .pad = {pad(rows, kRow, kTapRow), pad(columns, kColumn, kTapColumn)},
          .bias_type = body.bias ? tile.inputs[*body.bias].type : DataType::int32,
          .add_bias = body.bias.has_value(),
          .per_channel = body.scales.has_value(),
          .start = tile.first,
          .finish = tile.last,
          .acc_bits = body.accumulator.bits,
          .overflow = body.accumulator.overflow};
}

/// One instruction for each image and group of the tile.
void emit_on_matrix(InstructionSelector& selector, const LoopNest& nest,
                    const ContractionBody& body, const TileInstance& tile) {
  const Tile& output = tile.outputs[0];
  const Tile& input = tile.inputs[body.input];
  const Tile& weights = tile.inputs[kWeights];
  Primitive primitive(matrix_instruction(body, tile));
  if (!is_float(input.type)) primitive.block = ParameterBlock::from(body.block);
  Instruction& instruction = primitive.instruction;
  const int64_t between_images = body.weights_per_image ? weights.strides[0] : 0;
  const int64_t groups = body.across_groups ? 1 : tile.size[kGroup];
  const int64_t sum_bytes = partial_sums(instruction).bytes();
  selector.loops({tile.size[kBatch], groups}, [&](const Dims& at) {
    const int64_t channel = at[1] * nest.extents[kFilter];
    const int64_t input_channel = at[1] * nest.extents[kDepth];
    const auto entry = [&](size_t list) { return tile.inputs[list].slice(0, channel, 1).address; };
    instruction.dst = output.address + Dims{at[0], 0, 0, channel}.dot(output.strides);
    instruction.src = input.address + Dims{at[0], 0, 0, input_channel}.dot(input.strides);
    instruction.src2 =
        weights.address + (at[0] * between_images + channel * instruction.weight_strides[0]);
    if (body.bias) instruction.bias = entry(*body.bias);
    if (body.scales) instruction.scales = entry(*body.scales);
    if (!tile.first || !tile.last) {
      instruction.acc = tile.locals[0].address + (at[0] * groups + at[1]) * sum_bytes;
    }
    selector.emit(primitive);
  });
}

/// How many of the tile's input channels share the block of its first.
int64_t channels_in_first_block(const ContractionBody& body, const TileInstance& tile) {
  const int64_t block = body.widening.value().block;
  return std::min(block - tile.start[kDepth] % block, tile.size[kDepth]);
}

/// Whether the tile before has left the same weights, already widened.
bool keeps_weights(const LoopNest& nest, const TileInstance& tile) {
  const Dims& loops = nest.locals.back().loops;
  return in_order(tile.start, loops) == in_order(tile.previous_start, loops);
}

/// Applies the entry of `table` for each output channel and block to the weights, in place.
void apply_by_block(InstructionSelector& selector, Opcode opcode, const ContractionBody& body,
                    const TileInstance& tile, const Tile& weights, const Tile& table) {
  const int64_t block = body.widening.value().block;
  const auto apply = [&](int64_t from, int64_t count) {
    const Tile part = body.depthwise ? weights : weights.slice(weights.rank() - 1, from, count);
    const Tile entries = table.slice(1, (tile.start[kDepth] + from) / block, 1)
                             .permuted(body.depthwise ? Dims{0} : Dims{0, 1, 1, 1});
    selector.elementwise(Instruction{.opcode = opcode}, part, {part, entries});
  };
  const int64_t head = channels_in_first_block(body, tile) % block;
  const int64_t whole_blocks = (tile.size[kDepth] - head) / block;
  const int64_t tail = (tile.size[kDepth] - head) % block;
  if (head > 0) apply(0, head);
  selector.loop(whole_blocks, [&](int64_t trip) { apply(head + trip * block, block); });
  if (tail > 0) apply(tile.size[kDepth] - tail, tail);
}

/// Returns the tile's weights as floats.
Tile widen_weights(InstructionSelector& selector, const LoopNest& nest, const ContractionBody& body,
                   const TileInstance& tile) {
  const ContractionBody::Widening& widening = body.widening.value();
  const LocalBuffer& local = nest.locals.back();
  const Tile& codes = tile.inputs[kWeights];
  const Tile weights =
      Tile::dense(Space::scratchpad, tile.locals.back().address, local.type, codes.shape);
  if (keeps_weights(nest, tile)) return weights;
  selector.elementwise({{.opcode = Opcode::vconvert}, ConvertBlock{widening.zero}}, weights,
                       {codes});
  if (widening.zeros) {
    apply_by_block(selector, Opcode::vsub, body, tile, weights, tile.inputs[*widening.zeros]);
  }
  apply_by_block(selector, Opcode::vmul, body, tile, weights, tile.inputs[widening.scales]);
  return weights;
}

}  // namespace

void emit_tile(InstructionSelector& selector, const LoopNest& nest, const ContractionBody& body,
               const TileInstance& tile) {
  const auto multiply = [&](const TileInstance& ready) {
    if (body.unit == Unit::matrix) return emit_on_matrix(selector, nest, body, ready);
    emit_depthwise_on_vector(selector, body, ready);
  };
  if (!body.widening) return multiply(tile);
  TileInstance widened = tile;
  widened.inputs[kWeights] = widen_weights(selector, nest, body, tile);
  multiply(widened);
}

void extend_signature(TileSignature& signature, const LoopNest& nest, const ContractionBody& body,
                      const TileInstance& tile) {
  if (!body.widening) return;
  signature.form.push_back(keeps_weights(nest, tile) ? 0 : channels_in_first_block(body, tile));
  signature.offsets.push_back(tile.start[kDepth] / body.widening->block);
}

}  // namespace tilesim
