#include "compiler/codegen/tile_instance.h"
#include "compiler/codegen/vector_depthwise.h"
#include "isa/instructions/footprint.h"
#include "isa/semantics/sparse_weights.h"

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
  const bool sparse = body.sparsity != Sparsity::none;
  const Dims strides = body.depthwise ? weights.permuted({2, 0, 1}).strides.followed_by({0})
                       : sparse       ? weights.strides.part(0, 4)
                                      : weights.strides;
  const auto pad = [&](const Slide& slide, size_t loop, size_t taps) {
    return tile.window_origin(slide, loop, taps) -
           slide.position(tile.start[loop], tile.start[taps]);
  };
  return {.opcode = body.across_groups ? Opcode::mdepthwise : Opcode::mconv,
          .shape = {tile.size[kRow], tile.size[kColumn], together * tile.size[kFilter]},
          .dst_type = tile.outputs[0].type,
          .src_type = input.type,
          .src2_type = body.packed.value_or(weights.type),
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
          .high_first = body.packed && !sparse && tile.start[kDepth] % 2 == 1,
          .sparsity = body.sparsity,
          .sparse_offset = sparse ? tile.start[kDepth] % SparseFormat{body.sparsity}.channels() : 0,
          .start = tile.first,
          .finish = tile.last,
          .acc_bits = body.accumulator.bits,
          .overflow = body.accumulator.overflow};
}

void add_widening(Instruction& instruction, const ContractionBody::Widening& widening,
                  const LoopNest& nest, const TileInstance& tile) {
  const Tile& scales = tile.inputs[widening.scales];
  instruction.opcode = Opcode::mconv_scaled;
  instruction.scale_type = scales.type;
  instruction.scale_strides = last_axes<2>(scales.strides, 0);
  instruction.imm = widening.zero;
  if (widening.block < nest.extents[kDepth]) {
    instruction.block_size = widening.block;
    instruction.block_offset = tile.start[kDepth] % widening.block;
  }
  if (!widening.zeros) return;
  const Tile& zeros = tile.inputs[*widening.zeros];
  instruction.has_zeros = true;
  instruction.zero_type = zeros.type;
  instruction.mask_strides = last_axes<3>(zeros.strides.followed_by({0}), 0);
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
  if (body.widening) add_widening(instruction, *body.widening, nest, tile);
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
    if (body.widening) instruction.scales = entry(body.widening->scales);
    if (instruction.has_zeros) instruction.mask = entry(*body.widening->zeros);
    if (!tile.first || !tile.last) {
      instruction.acc = tile.locals[0].address + (at[0] * groups + at[1]) * sum_bytes;
    }
    selector.emit(primitive);
  });
}

}  // namespace

void emit_tile(InstructionSelector& selector, const LoopNest& nest, const ContractionBody& body,
               const TileInstance& tile) {
  if (body.unit == Unit::matrix) return emit_on_matrix(selector, nest, body, tile);
  emit_depthwise_on_vector(selector, body, tile);
}

}  // namespace tilesim
