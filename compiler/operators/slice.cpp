// A slice is a view: other strides over the same bytes. It is copied only to become an output of
// the model, or to be rescaled.

#include <bit>

#include "compiler/lowering/axis_order.h"
#include "compiler/operators/support/constraints.h"
#include "compiler/operators/support/encoding.h"
#include "compiler/operators/support/movement.h"

namespace tilesim {
namespace {

bool has(int32_t mask, size_t entry) { return ((mask >> entry) & 1) != 0; }

/// What an entry that is a range or one position takes of an axis.
Stretch stretch_of(int64_t size, const SliceMasks& masks, size_t entry, int64_t begin, int64_t end,
                   int64_t step) {
  if (has(masks.begin, entry)) begin = step > 0 ? 0 : -1;
  if (has(masks.end, entry)) end = step > 0 ? INT64_MAX : INT64_MIN;
  if (!has(masks.shrink, entry)) return {size, begin, end, step};
  if (begin < -size || begin >= size) {
    throw InputError("an index is {}; accepted: {} to {}", begin, -size, size - 1);
  }
  return {size, begin, INT64_MAX, size};
}

void require_outputs(const OperatorContext& op, size_t count) {
  if (op.output_count() == count) return;
  throw InputError("it has {} outputs; accepted: {}", op.output_count(), count);
}

/// Makes each result the next part of input `source` along `axis`, which it may then drop.
void split(OperatorContext& op, size_t source, size_t axis, std::span<const int64_t> lengths,
           bool drops_axis = false) {
  const Tile whole = op.input(source);
  const Dims axes = plain_order(whole.rank());
  const Dims kept =
      drops_axis ? axes.part(0, axis).followed_by(axes.part(axis + 1, axes.size())) : axes;
  int64_t first = 0;
  for (size_t i = 0; i < lengths.size(); first += lengths[i++]) {
    const Tile part = whole.slice(axis, first, lengths[i]).permuted(kept);
    require_type(fmt::format("the output {}", i), op.output_type(i).element, {whole.type});
    require_shape(fmt::format("output {}", i), op.output_type(i), part.shape);
    op.view_as_output(source, part, i);
  }
}

}  // namespace

void lower_slice(OperatorContext& op) {
  Tile view = op.input(0);
  const std::vector<int64_t> begins = op.shape_operand(1, "begin");
  const std::vector<int64_t> sizes = op.shape_operand(2, "size");
  require_shape("begin tensor", op.input_type(1), {std::ssize(view.shape)});
  require_shape("size tensor", op.input_type(2), {std::ssize(view.shape)});
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    const int64_t begin = begins[axis];
    const int64_t whole = view.shape[axis];
    if (begin < 0 || begin > whole || sizes[axis] < -1 || sizes[axis] > whole - begin) {
      throw InputError("the slice has size {} from {}; accepted: one within {}", bracketed(sizes),
                       bracketed(begins), bracketed(op.input_type(0).shape));
    }
    view = view.slice(axis, begin, sizes[axis] == -1 ? whole - begin : sizes[axis]);
  }
  move_to_output(op, 0, view);
}

/// As indexing in NumPy: each entry is a range, one position, a new axis or an ellipsis.
void lower_strided_slice(OperatorContext& op) {
  Tile view = op.input(0);
  const std::vector<int64_t> begins = op.shape_operand(1, "begin");
  const std::vector<int64_t> ends = op.shape_operand(2, "end");
  const std::vector<int64_t> steps = op.shape_operand(3, "strides");
  const SliceMasks& masks = op.attributes().masks;
  size_t named = 0;  // axes of the input that have an entry of their own
  for (size_t i = 0; i < std::min(begins.size(), kMaxRank); ++i) {
    named += has(masks.ellipsis | masks.new_axis, i) ? 0 : 1;
  }
  if (ends.size() != begins.size() || steps.size() != begins.size() || begins.size() > kMaxRank ||
      named > view.rank() || std::popcount<uint32_t>(masks.ellipsis) > 1) {
    throw InputError("it slices from {} to {} by {}; accepted: one entry of each for an axis of {}",
                     bracketed(begins), bracketed(ends), bracketed(steps), bracketed(view.shape));
  }

  std::vector<int64_t> shape;
  size_t axis = 0;
  for (size_t i = 0; i < begins.size(); ++i) {
    if (has(masks.ellipsis, i)) {
      for (size_t skipped = named; skipped < view.rank(); ++skipped) {
        shape.push_back(view.shape[axis++]);
      }
    } else if (has(masks.new_axis, i)) {
      shape.push_back(1);
    } else {
      const Stretch part = stretch_of(view.shape[axis], masks, i, begins[i], ends[i], steps[i]);
      view = view.slice(axis++, part.first, part.count, part.step);
      if (!has(masks.shrink, i)) shape.push_back(part.count);
    }
  }
  while (axis < view.rank()) shape.push_back(view.shape[axis++]);
  move_to_output(op, 0, view.reshaped(checked_shape(shape, view.type)).value());
}

void lower_split(OperatorContext& op) {
  const Dims& shape = op.input_type(1).shape;
  const size_t axis = checked_axis(scalar_operand(op, 0, "axis"), shape);
  const auto parts = static_cast<int64_t>(op.output_count());
  if (parts == 0 || shape[axis] % parts != 0) {
    throw InputError("it has {} outputs; accepted: a divisor of {}", parts, shape[axis]);
  }
  split(op, 1, axis, std::vector(parts, shape[axis] / parts));
}

/// One size may be -1, for whatever the others leave.
void lower_split_v(OperatorContext& op) {
  const Dims& shape = op.input_type(0).shape;
  const size_t axis = checked_axis(scalar_operand(op, 2, "axis"), shape);
  const std::vector<int64_t> sizes = op.shape_operand(1, "sizes");
  std::vector<int64_t> lengths = sizes;
  Wide rest = shape[axis];
  for (const int64_t size : sizes) rest -= std::max<int64_t>(size, 0);
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end()) {
    *open = saturate(std::exchange(rest, 0));
  }
  if (rest != 0 || std::ranges::any_of(lengths, [](int64_t length) { return length < 0; })) {
    throw InputError("the sizes are {}; accepted: a sum of {}, with one -1 at most",
                     bracketed(sizes), shape[axis]);
  }
  require_outputs(op, lengths.size());
  split(op, 0, axis, lengths);
}

void lower_unpack(OperatorContext& op) {
  const Dims& shape = op.input_type(0).shape;
  const size_t axis = checked_axis(op.attributes().axis, shape);
  require_outputs(op, shape[axis]);
  split(op, 0, axis, std::vector<int64_t>(shape[axis], 1), /*drops_axis=*/true);
}

}  // namespace tilesim
