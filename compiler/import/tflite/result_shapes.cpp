#include "compiler/import/tflite/result_shapes.h"

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/layout/axis_order.h"

namespace tilesim::tflite {
namespace {

using Shapes = std::vector<Dims>;

Dims slid(const Operands& op, int64_t rows, int64_t columns, int64_t channels) {
  const Dims& image = op.shape(0, 4);
  return {image[0], slide_of(image[1], rows, op.node.attributes, 0).output,
          slide_of(image[2], columns, op.node.attributes, 1).output, channels};
}

Shapes parts_of(const Dims& whole, size_t axis, Numbers lengths) {
  Shapes parts(lengths.size(), whole);
  for (size_t i = 0; i < parts.size(); ++i) parts[i][axis] = lengths[i];
  return parts;
}

Shapes input_shapes(const Operands& op) {
  Shapes shapes = {op.shape(0)};
  while (shapes.size() < op.node.inputs.size()) shapes.push_back(op.shape(shapes.size()));
  return shapes;
}

}  // namespace

Shapes same(const Operands& op) { return {op.shape(0)}; }

Shapes broadcast(const Operands& op) { return {broadcast_shape(op.shape(0), op.shape(1))}; }

/// The converter mixes scalars with tensors of one element, and there the stored shape stands.
Shapes select(const Operands& op) {
  const Dims values = broadcast_shape(op.shape(1), op.shape(2));
  const bool picks_rows = op.node.op == "SELECT" && op.shape(0).size() == 1 && values.size() > 1;
  const Dims shape = picks_rows ? values : broadcast_shape(op.shape(0), values);
  return {shape.product() == 1 && op.hint().product() == 1 ? op.hint() : shape};
}

Shapes reduce(const Operands& op) {
  return {ReducedShape(op.shape(0), op.numbers(1)).result(op.node.attributes.keep_dims)};
}

Shapes arg_extreme(const Operands& op) {
  return {ReducedShape(op.shape(0), Dims{op.number(1)}).without};
}

Shapes pool(const Operands& op) {
  const auto [rows, columns] = op.node.attributes.window;
  return {slid(op, rows, columns, op.shape(0, 4)[3])};
}

Shapes conv(const Operands& op) {
  const Dims& filter = op.shape(1, 4);
  return {slid(op, filter[1], filter[2], filter[0])};
}

Shapes depthwise_conv(const Operands& op) {
  const Dims& filter = op.shape(1, 4);
  return {slid(op, filter[1], filter[2], filter[3])};
}

Shapes transpose_conv(const Operands& op) {
  const Dims shape = checked_shape(op.numbers(3), op.type(0).element);
  const int64_t batch = op.shape(0, 4)[0];
  if (shape.size() == 4 && shape[0] == batch) return {shape};
  throw InputError("the output shape is {}; accepted: 4 sizes, with the input's batch of {}",
                   bracketed(shape), batch);
}

Shapes resize(const Operands& op) {
  const Dims& image = op.shape(0, 4);
  const std::vector<int64_t> size = op.numbers(1);
  if (size.size() == 2) return {Dims{image[0], size[0], size[1], image[3]}};
  throw InputError("the new size is {}; accepted: rows and columns", bracketed(size));
}

Shapes fully_connected(const Operands& op) {
  const Dims& weights = op.shape(1, 2);
  const Dims rows = weighed_rows(op.shape(0), weights[1], op.node.attributes.keep_dims);
  return {rows.followed_by({weights[0]})};
}

Shapes batch_matmul(const Operands& op) {
  return {product_shape(op.shape(0), op.shape(1), op.node.attributes)};
}

/// Its state has the size that the file stores, so that fixes its batch.
Shapes lstm(const Operands& op) {
  constexpr size_t kRecurrentOutputWeights = 8;
  constexpr size_t kOutputState = 18;
  const Dims& sequence = op.shape(0, 3);
  const int64_t batch = sequence[op.node.attributes.time_major ? 1 : 0];
  const int64_t outputs = op.shape(kRecurrentOutputWeights, 2)[1];
  if (op.shape(kOutputState).product() == batch * outputs) {
    return {Dims{sequence[0], sequence[1], outputs}};
  }
  throw InputError("the output state has shape {}; accepted: {}", bracketed(op.shape(kOutputState)),
                   bracketed(Dims{batch, outputs}));
}

Shapes shape_of(const Operands& op) { return {Dims{std::ssize(op.shape(0))}}; }

Shapes reshape(const Operands& op) {
  if (op.node.inputs.size() < 2) return {reshaped_shape(op.shape(0), op.list)};
  return {reshaped_shape(op.shape(0), op.numbers(1))};
}

Shapes squeeze(const Operands& op) { return {squeezed_shape(op.shape(0), op.list)}; }

Shapes expand_dims(const Operands& op) { return {with_new_axis(op.shape(0), op.number(1), 1)}; }

Shapes transpose(const Operands& op) {
  return {in_order(op.shape(0), checked_permutation(op.numbers(1), op.shape(0)))};
}

Shapes broadcast_to(const Operands& op) {
  const Dims shape = checked_shape(op.numbers(1), op.type(0).element);
  if (broadcast_shape(op.shape(0), shape) == shape) return {shape};
  throw InputError("the input has shape {}; accepted: one that broadcasts to {}",
                   bracketed(op.shape(0)), bracketed(shape));
}

Shapes tile(const Operands& op) { return {tiled_shape(op.shape(0), op.numbers(1))}; }

Shapes pad(const Operands& op) {
  Dims shape = op.shape(0);
  const std::vector<int64_t> pads = op.numbers(1);
  const auto is_size = [](int64_t value) { return Bounds{0, kMaxTensorBytes}.contains(value); };
  if (pads.size() != 2 * shape.size() || !std::ranges::all_of(pads, is_size)) {
    throw InputError("the paddings are {}; accepted: 0 to {} at each end of each axis of {}",
                     bracketed(pads), kMaxTensorBytes, bracketed(shape));
  }
  for (size_t i = 0; i < pads.size(); ++i) shape[i / 2] += pads[i];
  return {shape};
}

/// Scalars join into a list.
Shapes concatenation(const Operands& op) {
  Shapes parts = input_shapes(op);
  for (Dims& part : parts) part = part.widened(1, 1);
  return {joined_shape(parts, checked_axis(op.node.attributes.axis, parts[0]))};
}

Shapes pack(const Operands& op) {
  Shapes parts = input_shapes(op);
  for (Dims& part : parts) part = with_new_axis(part, op.node.attributes.axis, 1);
  return {joined_shape(parts, checked_axis(op.node.attributes.axis, parts[0]))};
}

Shapes unpack(const Operands& op) {
  const ReducedShape each(op.shape(0), Dims{op.node.attributes.axis});
  const size_t count = op.node.outputs.size();
  if (std::cmp_equal(count, each.count)) return Shapes(count, each.without);
  throw InputError("it has {} outputs; accepted: {}", count, each.count);
}

Shapes split_evenly(const Operands& op) {
  const size_t axis = checked_axis(op.number(0), op.shape(1));
  return parts_of(op.shape(1), axis, split_lengths(op.shape(1)[axis], op.node.outputs.size()));
}

Shapes split_v(const Operands& op) {
  const size_t axis = checked_axis(op.number(2), op.shape(0));
  return parts_of(op.shape(0), axis, split_lengths(op.shape(0)[axis], op.numbers(1)));
}

Shapes slice(const Operands& op) {
  return {sliced_shape(op.shape(0), op.numbers(1), op.numbers(2))};
}

Shapes strided_slice(const Operands& op) { return {op.strided_slice().result}; }

Shapes gather(const Operands& op) {
  return {GatherShape(op.shape(0), op.shape(1), op.node.attributes).result};
}

Shapes gather_nd(const Operands& op) { return {gather_nd_shape(op.shape(0), op.shape(1))}; }

Shapes depth_to_space(const Operands& op) {
  return {depth_to_space_shape(op.shape(0, 4), op.node.attributes.block_size)};
}

Shapes space_to_depth(const Operands& op) {
  return {space_to_depth_shape(op.shape(0, 4), op.node.attributes.block_size)};
}

Shapes batch_to_space(const Operands& op) {
  const BlockGrid grid(op.shape(0), op.numbers(1), op.numbers(2), "crops");
  return {grid.image_shape(op.shape(0))};
}

Shapes space_to_batch(const Operands& op) {
  const BlockGrid grid(op.shape(0), op.numbers(1), op.numbers(2), "paddings");
  return {grid.batched_shape(op.shape(0))};
}

}  // namespace tilesim::tflite
