// Entries of a table, picked by indices that are data.

#include "compiler/graph/movement_shapes.h"
#include "compiler/kernel/indexed.h"
#include "compiler/ops/support/constraints.h"
#include "compiler/ops/support/encoding.h"
#include "compiler/ops/support/movement.h"
#include "compiler/ops/support/narrow_weights.h"
#include "isa/layout/axis_order.h"
#include "isa/types/elements.h"

namespace tilesim {
namespace {

using enum DataType;

std::vector<int64_t> joined(std::initializer_list<Dims> parts) {
  std::vector<int64_t> sizes;
  for (const Dims& part : parts) sizes.insert(sizes.end(), part.begin(), part.end());
  return sizes;
}

Dims ones(size_t count) { return Dims::filled(count, 1); }

bool takes_negative_indices(const OpView& op) {
  return op.node().kind == OpKind::gather && op.attributes<GatherAttributes>().negative_indices;
}

/// The indices if they are known, each within the one of `sizes` whose turn it is.
std::optional<std::vector<int64_t>> constant_indices(const OperatorContext& op, const Dims& sizes) {
  const TensorType& type = op.input_type(1);
  require_type("the indices tensor", type.element, {int16, int32, int64});
  if (type.bytes() == 0) return std::vector<int64_t>();
  if (sizes.product() == 0) throw InputError("the table has no entries; accepted: 1 or more");
  const std::optional<ByteView>& bytes = op.constant(1);
  if (!bytes) return std::nullopt;
  std::vector<int64_t> indices = decode_integers(type.element, *bytes);
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t size = sizes[i % sizes.size()];
    const Bounds accepted{takes_negative_indices(op) ? -size : 0, size - 1};
    if (!accepted.contains(indices[i])) {
      throw InputError("an index is {}; accepted: {} to {}", indices[i], accepted.min,
                       accepted.max);
    }
    if (indices[i] < 0) indices[i] += size;
  }
  return indices;
}

BufferView stored_indices(OperatorContext& op, const Dims& shape,
                          std::span<const int64_t> indices) {
  const std::vector<int32_t> narrow(indices.begin(), indices.end());
  return op.builder().constant("indices", int32, shape, bytes_of(narrow));
}

/// Indices that are computed, as the indexed load takes them: wide enough, and from the start.
BufferView computed_indices(OperatorContext& op, int64_t entries) {
  const BufferView given = op.input(1);
  if (!takes_negative_indices(op) && given.type != int16) return given;
  const BufferView indices = op.builder().temporary(int32, given.shape);
  VectorExpression expression(op.builder());
  Value index = convert(expression.read(given), int32);
  if (takes_negative_indices(op)) {
    const Value negative = compare(Comparison::lt, index, expression.integer(0));
    index = select(negative, index + expression.integer(entries), index);
  }
  expression.write(indices, index);
  expression.build();
  return indices;
}

/// Where each list of coordinates lies among all of the `sizes`, in row-major order.
BufferView flat_indices(OperatorContext& op, const Dims& sizes) {
  const BufferView lists = computed_indices(op, 0);
  const Dims outer = plain_order(lists.rank() - 1);
  const auto coordinate = [&](size_t axis) {
    return lists.slice(outer.size(), static_cast<int64_t>(axis), 1).permuted(outer);
  };
  if (sizes.size() == 1) return coordinate(0);

  // A coordinate that is too large would pass for one in the next row. So each first indexes a
  // table of its own length, whose entries are all one byte, and faults there.
  KernelBuilder& builder = op.builder();
  const BufferView flat = builder.temporary(int32, coordinate(0).shape);
  const BufferView byte = builder.constant("range", uint8, {1}, Bytes(1));
  const BufferView unused = builder.temporary(uint8, flat.shape);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    load_indexed(builder, unused, byte.broadcast({sizes[axis]}), coordinate(axis));
  }
  VectorExpression expression(builder);
  Value index = expression.read(coordinate(0));
  for (size_t axis = 1; axis < sizes.size(); ++axis) {
    const Value scaled = index * expression.integer(sizes[axis]);
    index = scaled + expression.read(coordinate(axis));
  }
  expression.write(flat, index);
  expression.build();
  return flat;
}

void load_result(OperatorContext& op, const BufferView& table, const BufferView& indices) {
  const TensorType& type = op.input_type(0);
  const BufferView output = op.output();
  if (keeps_codes(op, type)) return load_indexed(op.builder(), output, table, indices);
  const BufferView codes = temporary_like(op, output, type.element, output.shape);
  load_indexed(op.builder(), codes, table, indices);
  recode(op, output, codes, type);
}

/// The table with the gathered axis in front, and then an axis for each of the result's.
BufferView as_table(const BufferView& data, size_t axis, size_t picks) {
  const Dims axes = plain_order(data.rank());
  const BufferView table = data.permuted(
      Dims(joined({{axes[axis]}, axes.part(0, axis), axes.part(axis + 1, axes.size())})));
  return table
      .reshaped(Dims(joined({{data.shape[axis]},
                             data.shape.part(0, axis),
                             ones(picks),
                             data.shape.part(axis + 1, data.rank())})))
      .value();
}

/// Picks from the codes or halves that a table of floats is stored as, and widens only those.
void load_widened(OperatorContext& op, size_t axis, size_t picks, const BufferView& indices) {
  KernelBuilder& builder = op.builder();
  const BufferView output = op.output();
  const auto picked = [&](const BufferView& data, const Dims& shape) {
    const BufferView buffer = builder.temporary(data.type, shape);
    load_indexed(builder, buffer, as_table(data, axis, picks), indices);
    return buffer;
  };
  const Quantization& quantization = op.input_type(0).quantization;
  const auto per_axis = [&](std::string_view name, const std::vector<float>& values) {
    Dims shape = ones(op.input_type(0).shape.size());
    if (values.size() > 1) shape[quantization.axis] = std::ssize(values);
    const BufferView all = builder.constant(name, float32, shape, bytes_of(values));
    if (shape[axis] > 1) return picked(all, indices.shape);
    return all
        .reshaped(
            Dims(joined({shape.part(0, axis), ones(picks), shape.part(axis + 1, shape.size())})))
        .value();
  };
  const BufferView codes = picked(op.input(0), output.shape);
  if (quantization.scales.empty()) return recode(op, output, codes, op.input_type(0));
  std::vector<float> zeros(quantization.zero_points.begin(), quantization.zero_points.end());
  if (std::ranges::count(zeros, zeros[0]) == std::ssize(zeros)) zeros.resize(1);
  const BufferView zero = per_axis("zeros", zeros);
  const BufferView scale = per_axis("scales", quantization.scales);
  VectorExpression expression(builder);
  const Value real = convert(expression.read(codes), float32);
  const Value steps = real - expression.read(zero);
  expression.write(output, steps * expression.read(scale));
  expression.build();
}

Shapes infer_gather(const OpView& op) {
  return {
      GatherShape(op.input_shape(0), op.input_shape(1), op.attributes<GatherAttributes>()).result};
}

void lower_gather(OperatorContext& op) {
  const Dims& shape = op.input_type(0).shape;
  const Dims& listed = op.input_type(1).shape;
  const auto [outer, picks, inner, result] =
      GatherShape(shape, listed, op.attributes<GatherAttributes>());
  const size_t axis = outer.size();
  const size_t batch = listed.size() - picks.size();

  const int64_t entries = shape[axis];
  const std::optional<std::vector<int64_t>> known = constant_indices(op, {entries});
  const std::optional<TensorId> narrow = narrow_origin(op, 0);
  const bool widens =
      narrow && op.origin(0)->inputs.size() == 1 && is_float(op.output_type().element) && !known;
  if (widens) op.replace_input(0, *narrow);
  const BufferView data = op.input(0);
  if (known && !known->empty() && batch == 0) {
    if (const auto view = view_of(data, axis, *known)) return reshape_to_output(op, *view);
  }
  const Dims indices_shape(
      joined({listed.part(0, batch), ones(axis - batch), picks, ones(inner.size())}));
  const BufferView indices =
      (known ? stored_indices(op, listed, *known) : computed_indices(op, entries))
          .reshaped(indices_shape)
          .value();
  if (widens) return load_widened(op, axis, picks.size(), indices);
  load_result(op, as_table(data, axis, picks.size()), indices);
}

Shapes infer_gather_nd(const OpView& op) {
  return {gather_nd_shape(op.input_shape(0), op.input_shape(1))};
}

void lower_gather_nd(OperatorContext& op) {
  BufferView data = op.input(0);
  const Dims& listed = op.input_type(1).shape;
  const Dims sizes = data.shape.part(0, listed.back());
  const Dims inner = data.shape.part(sizes.size(), data.rank());
  const Dims picks = listed.part(0, listed.size() - 1);
  if (sizes.empty()) return move_to_output(op, 0, data.broadcast(op.output_type().shape));

  const std::optional<std::vector<int64_t>> known = constant_indices(op, sizes);
  if (known && picks.product() == 1) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) data = data.slice(axis, (*known)[axis], 1);
    return reshape_to_output(op, data);
  }
  std::vector<int64_t> flat(known ? picks.product() : 0);
  for (size_t i = 0; known && i < known->size(); ++i) {
    int64_t& index = flat[i / sizes.size()];
    index = index * sizes[i % sizes.size()] + (*known)[i];
  }
  const BufferView indices = known ? stored_indices(op, picks, flat) : flat_indices(op, sizes);
  const BufferView table =
      op.input(0, Dims(joined({{sizes.product()}, ones(picks.size()), inner})));
  load_result(op, table, indices.reshaped(picks.followed_by(ones(inner.size()))).value());
}

}  // namespace

OpDef define_gather() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .attributes = GatherAttributes(),
          .infer = infer_gather,
          .lower = lower_gather,
          .grouping = Grouping::moves,
          .mixing = Mixing::gathers,
          .tflite = {"GATHER", 8}};
}

OpDef define_gather_nd() {
  return {.accepts = kUniform,
          .most_inputs = 2,
          .infer = infer_gather_nd,
          .lower = lower_gather_nd,
          .mixing = Mixing::gathers,
          .tflite = {"GATHER_ND", 6}};
}

}  // namespace tilesim
