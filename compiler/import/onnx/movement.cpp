// Operators that only choose, repeat or rearrange elements.

#include <numeric>

#include "compiler/graph/movement_shapes.h"
#include "compiler/import/onnx/translations.h"
#include "isa/base/units.h"

namespace tilesim::onnx {
namespace {

Ints required(std::optional<Ints> list, std::string_view name) {
  if (!list) throw InputError("its {} are missing", name);
  return std::move(*list);
}

void require_length(std::string_view name, const Ints& list, size_t length) {
  if (list.size() == length) return;
  throw InputError("the {} are {}; accepted: {} numbers", name, bracketed(list), length);
}

/// From 0, and none twice.
Ints distinct_axes(Ints axes, const Dims& shape) {
  if (shape.size() - ReducedShape(shape, axes).without.size() != axes.size()) {
    throw InputError("the axes are {}; accepted: each once", bracketed(axes));
  }
  for (int64_t& axis : axes) axis = static_cast<int64_t>(checked_axis(axis, shape));
  return axes;
}

/// Keeps the rest of a tensor's type.
TensorType with_shape(TensorType type, std::span<const int64_t> shape) {
  type.shape = checked_shape(shape, type.element);
  return type;
}

TensorId sliced(Call& call, TensorId x, const Ints& axes, const Ints& starts, const Ints& ends,
                const Ints& steps) {
  const Dims shape = call.shape(x);
  Dims all_starts = Dims::filled(shape.size(), 0);
  Dims all_ends = shape;
  Dims all_steps = Dims::filled(shape.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    // Unlike Python, ONNX still takes the first element when it starts before it and goes back.
    all_starts[axis] = std::max(starts[i], -shape[axis]);
    all_ends[axis] = ends[i];
    all_steps[axis] = steps[i];
  }
  return call.infer(
      OpKind::strided_slice,
      {x, call.constant(all_starts), call.constant(all_ends), call.constant(all_steps)},
      call.type(x));
}

/// The side of the blocks that the channels, or else the rows and columns, are made of.
int64_t block_size(Call& call, const Dims& shape, bool of_channels) {
  const int64_t side = call.required_integer("blocksize");
  const bool fits =
      shape.size() == 4 && side >= 1 && side <= 1 << 15 &&
      (of_channels ? shape[1] % (side * side) : shape[2] % side + shape[3] % side) == 0;
  if (fits) return side;
  throw InputError("blocksize is {} for {}; accepted: 4 axes, in whole blocks", side,
                   bracketed(shape));
}

}  // namespace

void identity(Call& call, const Translation& /*row*/) { call.set_result(call.moved_input(0)); }

/// In inference it changes nothing, whatever its ratio.
void dropout(Call& call, const Translation& row) {
  call.without_effect({"ratio", "seed"});
  call.optional_input(1);
  if (call.has_input(2)) {
    const std::optional<ByteView> training = call.values().try_fold(call.input(2));
    if (!training || std::ranges::count(*training, 0) != 1) {
      throw InputError("training_mode is true or not a constant; accepted: false");
    }
  }
  identity(call, row);
  if (!call.wants_output(1)) return;
  const Dims shape = call.shape(call.result());
  const TensorId kept = call.scalar(1, DataType::boolean);
  call.set_result(
      call.add(OpKind::broadcast_to, {kept, call.constant(shape)}, {DataType::boolean, shape}), 1);
}

void reshape(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Dims old = call.shape(x);
  Ints shape = call.integers_from(1, "shape");
  if (!call.flag("allowzero")) {
    for (size_t axis = 0; axis < std::min(shape.size(), old.size()); ++axis) {
      if (shape[axis] == 0) shape[axis] = old[axis];
    }
  }
  call.set_result(call.reshaped(x, reshaped_shape(old, shape)));
}

void flatten(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Dims shape = call.shape(x);
  const int64_t given = call.integer("axis", 1);
  const size_t axis = given == std::ssize(shape) ? shape.size() : checked_axis(given, shape);
  call.set_result(call.reshaped(
      x, Dims{shape.part(0, axis).product(), shape.part(axis, shape.size()).product()}));
}

void squeeze(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Ints axes = call.list("axes", 1, 13).value_or(Ints());
  call.set_result(call.reshaped(x, squeezed_shape(call.shape(x), axes)));
}

void unsqueeze(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Dims old = call.shape(x);
  const Ints given = required(call.list("axes", 1, 13), "axes");
  Dims shape = checked_shape(Ints(old.size() + given.size(), 1), DataType::int8);
  const Ints axes = distinct_axes(given, shape);
  size_t next = 0;
  for (const int64_t axis : axes_from(0, shape.size())) {
    if (std::ranges::count(axes, axis) == 0) shape[axis] = old[next++];
  }
  call.set_result(call.reshaped(x, shape));
}

void transpose(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  Ints reversed = axes_from(0, call.shape(x).size());
  std::ranges::reverse(reversed);
  call.set_result(call.transposed(x, call.attribute<Ints>("perm").value_or(reversed)));
}

void slice(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Ints starts = required(call.list("starts", 1, 10), "starts");
  const Ints ends = required(call.list("ends", 2, 10), "ends");
  const Ints axes = call.list("axes", 3, 10).value_or(axes_from(0, starts.size()));
  const Ints steps = call.has_input(4) ? call.integers_from(4, "steps") : Ints(starts.size(), 1);
  require_length("ends", ends, starts.size());
  require_length("axes", axes, starts.size());
  require_length("steps", steps, starts.size());
  call.set_result(sliced(call, x, distinct_axes(axes, call.shape(x)), starts, ends, steps));
}

void split(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const auto axis = static_cast<int64_t>(checked_axis(call.integer("axis", 0), call.shape(x)));
  const int64_t whole = call.shape(x)[axis];
  const auto parts = static_cast<int64_t>(std::max<size_t>(call.output_count(), 1));
  if (call.opset() >= 18) call.require_default("num_outputs", parts);

  // From opset 18 the last part may be smaller.
  Ints even(parts, ceil_div(whole, parts));
  if (call.opset() >= 18) even.back() = whole - even[0] * (parts - 1);
  const Ints sizes = call.list("split", 1, 13).value_or(even);
  require_length("sizes", sizes, parts);
  if (!std::ranges::all_of(sizes, [&](int64_t size) { return size >= 0 && size <= whole; }) ||
      std::reduce(sizes.begin(), sizes.end()) != whole) {
    throw InputError("the sizes are {}; accepted: ones that add up to {}", bracketed(sizes), whole);
  }
  int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); start += sizes[i++]) {
    call.set_result(sliced(call, x, {axis}, {start}, {start + sizes[i]}, {1}), i);
  }
}

void concat(Call& call, const Translation& row) {
  NodeInputs inputs = {call.input(0)};
  TensorType result = call.type(*inputs[0]);
  const size_t axis = checked_axis(call.required_integer("axis"), result.shape);
  for (size_t i = 1; i < call.input_count(); ++i) {
    const Dims shape = call.shape(*inputs.emplace_back(call.input(i)));
    if (axis < shape.size()) result.shape[axis] += shape[axis];  // the operator checks the rest
  }
  call.set_result(
      call.add(row.becomes, inputs, result, AxisAttributes{static_cast<int64_t>(axis)}));
}

void pad(Call& call, const Translation& row) {
  constexpr std::array kModes = {PadMode::constant, PadMode::reflect, PadMode::edge, PadMode::wrap};
  const PadMode mode = kModes.at(call.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const TensorId x = call.input(0);
  Dims shape = call.shape(x);
  const Ints pads = required(call.list("pads", 1, 11), "pads");
  const Ints axes = distinct_axes(
      call.has_input(3) ? call.integers_from(3, "axes") : axes_from(0, shape.size()), shape);
  require_length("pads", pads, 2 * axes.size());

  Ints pairs(2 * shape.size());
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] < -kMaxTensorBytes || pads[i] > kMaxTensorBytes) {
      throw InputError("a pad is {}; accepted: up to {} either way", pads[i], kMaxTensorBytes);
    }
    const int64_t axis = axes[i % axes.size()];
    pairs[2 * axis + i / axes.size()] = pads[i];
    shape[axis] += pads[i];
  }
  // What is cropped beyond the data comes off the border on its other side.
  for (size_t i = 0; mode == PadMode::constant && i < pairs.size(); ++i) {
    const int64_t excess = std::min<int64_t>(pairs[i] + call.shape(x)[i / 2], 0);
    pairs[i] -= excess;
    pairs[i ^ 1U] += excess;
  }
  std::optional<TensorId> value = call.opset() < 11
                                      ? call.scalar(call.real("value", 0), call.element(x))
                                      : call.optional_input(2);
  if (value && (call.element(*value) != call.element(x) || call.shape(*value).product() > 1)) {
    throw InputError("the value is {}; accepted: a scalar of the input's type",
                     describe(call.element(*value), call.shape(*value)));
  }
  // Without a value it can stay quantized, and fuse into a convolution.
  const std::optional<ByteView> fixed = value ? call.values().try_fold(*value) : std::nullopt;
  if (mode != PadMode::constant || (fixed && std::ranges::count(*fixed, 0) == std::ssize(*fixed))) {
    value.reset();
  }
  call.set_result(call.add(row.becomes, {x, call.constant(pairs, {std::ssize(shape), 2}), value},
                           {call.element(x), shape}, PadAttributes{mode}));
}

void center_crop_pad(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const Dims shape = call.shape(x);
  const Ints axes =
      distinct_axes(call.attribute<Ints>("axes").value_or(axes_from(0, shape.size())), shape);
  const Dims sizes = checked_shape(call.integers_from(1, "shape"), DataType::int8);
  require_length("axes", axes, sizes.size());
  Ints pairs(2 * shape.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = sizes[i] - shape[axes[i]];
    pairs[2 * axes[i]] = growth / 2;
    pairs[2 * axes[i] + 1] = growth - growth / 2;
  }
  call.set_result(call.apply(row.becomes, {x, call.constant(pairs, {std::ssize(shape), 2})}));
}

void expand(Call& call, const Translation& row) {
  const TensorId x = call.moved_input(0);
  const Dims shape =
      broadcast_shape(call.shape(x), checked_shape(call.integers_from(1, "shape"), DataType::int8));
  call.set_result(
      call.add(row.becomes, {x, call.constant(shape)}, with_shape(call.type(x), shape)));
}

void tile(Call& call, const Translation& row) {
  const TensorId x = call.moved_input(0);
  const Ints repeats = call.integers_from(1, "repeats");
  require_length("repeats", repeats, call.shape(x).size());
  Dims shape = checked_shape(repeats, DataType::int8);
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= call.shape(x)[axis];
  call.set_result(
      call.add(row.becomes, {x, call.constant(repeats)}, with_shape(call.type(x), shape)));
}

void gather(Call& call, const Translation& row) {
  const TensorId x = call.moved_input(0);
  const TensorId indices = call.input(1);
  const Dims old = call.shape(x);
  const Dims inserted = call.shape(indices);
  const auto axis = static_cast<int64_t>(checked_axis(call.integer("axis", 0), old));
  Ints shape(old.begin(), old.end());
  shape.insert(shape.erase(shape.begin() + axis), inserted.begin(), inserted.end());
  call.set_result(call.add(row.becomes, {x, indices}, with_shape(call.type(x), shape),
                           GatherAttributes{.axis = axis, .negative_indices = true}));
}

void depth_to_space(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Dims s = call.shape(x);
  const int64_t b = block_size(call, s, /*of_channels=*/true);
  const int64_t c = s[1] / (b * b);
  const TensorId moved = call.choice("mode", {"DCR", "CRD"}) == 0
                             ? call.transposed(call.reshaped(x, Dims{s[0], b, b, c, s[2], s[3]}),
                                               Dims{0, 3, 4, 1, 5, 2})
                             : call.transposed(call.reshaped(x, Dims{s[0], c, b, b, s[2], s[3]}),
                                               Dims{0, 1, 4, 2, 5, 3});
  call.set_result(call.reshaped(moved, Dims{s[0], c, s[2] * b, s[3] * b}));
}

void space_to_depth(Call& call, const Translation& /*row*/) {
  const TensorId x = call.moved_input(0);
  const Dims s = call.shape(x);
  const int64_t b = block_size(call, s, /*of_channels=*/false);
  const TensorId blocks = call.reshaped(x, Dims{s[0], s[1], s[2] / b, b, s[3] / b, b});
  const bool depth_last = call.opset() < 28 || call.choice("mode", {"DCR", "CRD"}) == 0;
  const Dims order = depth_last ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 5, 2, 4};
  call.set_result(
      call.reshaped(call.transposed(blocks, order), Dims{s[0], s[1] * b * b, s[2] / b, s[3] / b}));
}

}  // namespace tilesim::onnx
