// Between an image and its blocks of pixels, whose positions go to the channels or to the batch.
// Both sides are viewed with the same six axes, and one is copied to the other.

#include "compiler/graph/movement_shapes.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"

namespace tilesim {
namespace {

/// A rectangle of an axis that is viewed as blocks and the positions within each.
struct Piece {
  int64_t first;
  int64_t blocks;
  int64_t length;
};

/// Positions `first` up to `end` are the rest of a block, some whole ones, and the start of
/// another.
std::vector<Piece> pieces_of(int64_t first, int64_t end, int64_t side) {
  std::vector<Piece> pieces;
  while (first < end) {
    const int64_t length = std::min(side - first % side, end - first);
    const int64_t blocks = length == side ? (end - first) / side : 1;
    pieces.push_back({first, blocks, length});
    first += blocks * length;
  }
  return pieces;
}

class BatchBlocks : public BlockGrid {
 public:
  BatchBlocks(const OpView& op, std::string_view margins_role)
      : BlockGrid(op.input_type(0).shape, op.integers(1), op.integers(2), margins_role) {}

  /// Calls `visit` with matching parts of the two.
  template <class Visit>
  void for_each_part(const BufferView& batched, const BufferView& plain, Visit visit) const {
    const BufferView image = with_columns(plain);
    for (const Piece& rows : pieces_of(before[0], before[0] + image.shape[1], side[0])) {
      for (const Piece& columns : pieces_of(before[1], before[1] + image.shape[2], side[1])) {
        visit(part_of(batched, rows, columns), split(split(image, 1, columns), 0, rows));
      }
    }
  }

  template <class Visit>
  void for_each_margin(const BufferView& batched, Visit visit) const {
    const Dims shape = with_columns(batched).shape;
    const auto area = [&](Pair rows, Pair columns) {
      for (const Piece& down : pieces_of(rows[0], rows[1], side[0])) {
        for (const Piece& across : pieces_of(columns[0], columns[1], side[1])) {
          visit(part_of(batched, down, across));
        }
      }
    };
    const int64_t height = shape[1] * side[0];
    const int64_t width = shape[2] * side[1];
    area({0, before[0]}, {0, width});
    area({height - after[0], height}, {0, width});
    area({before[0], height - after[0]}, {0, before[1]});
    area({before[0], height - after[0]}, {width - after[1], width});
  }

 private:
  static BufferView with_columns(const BufferView& view) {
    return view.rank() == 4 ? view : as_two_axes(view, 1, 0, {view.shape[1], 1}, {1, 1});
  }

  [[nodiscard]] BufferView split(const BufferView& image, size_t axis, const Piece& piece) const {
    return as_two_axes(image, axis + 1, piece.first - before.at(axis), {piece.blocks, piece.length},
                       {side.at(axis), 1});
  }

  /// The batch counts a block's rows, then its columns, then the images.
  [[nodiscard]] BufferView part_of(const BufferView& batched, const Piece& rows,
                                   const Piece& columns) const {
    const BufferView all = with_columns(batched);
    const Dims batch = {side[0], side[1], all.shape[0] / (side[0] * side[1])};
    return all.reshaped(batch.followed_by(all.shape.part(1, 4)))
        .value()
        .permuted({2, 3, 0, 4, 1, 5})
        .slice(1, rows.first / side[0], rows.blocks)
        .slice(2, rows.first % side[0], rows.length)
        .slice(3, columns.first / side[1], columns.blocks)
        .slice(4, columns.first % side[1], columns.length);
  }
};

/// Swaps the columns with the rows of a block, in the first input under the shape `six_axes`.
void swap_middle_axes(OperatorContext& op, const Dims& six_axes) {
  reshape_to_output(op, op.input(0).reshaped(six_axes).value().permuted({0, 1, 3, 2, 4, 5}));
}

Shapes infer_depth_to_space(const OpView& op) {
  return {depth_to_space_shape(op.input_shape(0, 4), op.attributes<BlockAttributes>().block_size)};
}

void lower_depth_to_space(OperatorContext& op) {
  const Dims& in = op.input_shape(0);
  const Dims& out = op.output_type().shape;
  const int64_t side = op.attributes<BlockAttributes>().block_size;
  swap_middle_axes(op, {in[0], in[1], in[2], side, side, out[3]});
}

Shapes infer_space_to_depth(const OpView& op) {
  return {space_to_depth_shape(op.input_shape(0, 4), op.attributes<BlockAttributes>().block_size)};
}

void lower_space_to_depth(OperatorContext& op) {
  const Dims& in = op.input_shape(0);
  const Dims& out = op.output_type().shape;
  const int64_t side = op.attributes<BlockAttributes>().block_size;
  swap_middle_axes(op, {in[0], out[1], side, out[2], side, in[3]});
}

Shapes infer_batch_to_space(const OpView& op) {
  return {BatchBlocks(op, "crops").image_shape(op.input_shape(0))};
}

void lower_batch_to_space(OperatorContext& op) {
  const BatchBlocks blocks(op, "crops");
  const BufferView input = op.input(0);
  blocks.for_each_part(input, op.output(), [&](const BufferView& batched, const BufferView& image) {
    move_part(op, image, batched);
  });
}

Shapes infer_space_to_batch(const OpView& op) {
  return {BatchBlocks(op, "paddings").batched_shape(op.input_shape(0))};
}

void lower_space_to_batch(OperatorContext& op) {
  const BatchBlocks blocks(op, "paddings");
  const BufferView input = op.input(0);
  const TensorType& type = op.output_type();
  const BufferView output = op.output();
  blocks.for_each_margin(
      output, [&](const BufferView& part) { fill(op.builder(), part, stored_value(0, type)); });
  blocks.for_each_part(output, input, [&](const BufferView& batched, const BufferView& image) {
    move_part(op, batched, image);
  });
}

}  // namespace

OpDef define_depth_to_space() {
  return {.accepts = kUniform,
          .attributes = BlockAttributes(),
          .infer = infer_depth_to_space,
          .lower = lower_depth_to_space,
          .mixing = Mixing::image,
          .tflite = {"DEPTH_TO_SPACE", 2}};
}

OpDef define_space_to_depth() {
  return {.accepts = kUniform,
          .attributes = BlockAttributes(),
          .infer = infer_space_to_depth,
          .lower = lower_space_to_depth,
          .mixing = Mixing::image,
          .tflite = {"SPACE_TO_DEPTH", 2}};
}

OpDef define_batch_to_space_nd() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b110,
          .infer = infer_batch_to_space,
          .lower = lower_batch_to_space,
          .mixing = Mixing::image,
          .tflite = {"BATCH_TO_SPACE_ND", 4}};
}

OpDef define_space_to_batch_nd() {
  return {.accepts = kUniform,
          .most_inputs = 3,
          .shape_inputs = 0b110,
          .check = check_padded_output,
          .infer = infer_space_to_batch,
          .lower = lower_space_to_batch,
          .mixing = Mixing::image,
          .tflite = {"SPACE_TO_BATCH_ND", 4}};
}

}  // namespace tilesim
