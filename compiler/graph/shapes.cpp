#include "compiler/graph/shapes.h"

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/base/units.h"

namespace tilesim {

Dims broadcast_shape(const Dims& a, const Dims& b) {
  Dims shape = a.widened(b.size(), 1);
  const Dims other = b.widened(a.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] == 1 || other[axis] == shape[axis]) continue;
    throw InputError("the inputs have shapes {} and {}; accepted: sizes that are equal or 1",
                     bracketed(a), bracketed(b));
  }
  return shape;
}

Dims product_shape(const Dims& left, const Dims& right, const MatMulAttributes& attributes) {
  for (size_t i = 0; const Dims& shape : {left, right}) {
    if (shape.size() < 2) {
      throw InputError("input {} has shape {}; accepted: 2 axes or more", i, bracketed(shape));
    }
    ++i;
  }
  // Of an operand's last two axes, the size that stays and the one that is summed over.
  const auto sizes = [](const Dims& shape, bool sums_last) {
    const int64_t other = shape[shape.size() - 2];
    return sums_last ? std::pair(other, shape.back()) : std::pair(shape.back(), other);
  };
  const auto [rows, depth] = sizes(left, !attributes.transposed[0]);
  const auto [columns, right_depth] = sizes(right, attributes.transposed[1]);
  if (depth != right_depth) {
    throw InputError(
        "the inputs have shapes {} and {}, and sum over {} and {}; accepted: one length",
        bracketed(left), bracketed(right), depth, right_depth);
  }
  const Dims batch =
      broadcast_shape(left.part(0, left.size() - 2), right.part(0, right.size() - 2));
  return batch.followed_by({rows, columns});
}

Dims weighed_rows(const Dims& shape, int64_t depth, bool keep_dims) {
  if (shape.empty() || depth == 0 || shape.product() % depth != 0 ||
      (keep_dims && shape.back() != depth)) {
    throw InputError("the input has shape {}; accepted: rows of {} elements", bracketed(shape),
                     depth);
  }
  return keep_dims ? shape.part(0, shape.size() - 1) : Dims{shape.product() / depth};
}

size_t checked_axis(int64_t axis, const Dims& shape) {
  const int64_t rank = std::ssize(shape);
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw InputError("an axis is {}; accepted for {}: {}", axis, bracketed(shape),
                   rank == 0 ? "none" : fmt::format("{} to {}", -rank, rank - 1));
}

Dims checked_permutation(std::span<const int64_t> axes, const Dims& shape) {
  if (axes.size() != shape.size() || !ReducedShape(shape, axes).without.empty()) {
    throw InputError("the permutation is {}; accepted: each axis of {} once", bracketed(axes),
                     bracketed(shape));
  }
  Dims order;
  for (const int64_t axis : axes) order.push_back(static_cast<int64_t>(checked_axis(axis, shape)));
  return order;
}

ReducedShape::ReducedShape(const Dims& shape, std::span<const int64_t> axes) : with_ones(shape) {
  std::array<bool, Dims::kCapacity> reduced{};
  for (const int64_t axis : axes) reduced.at(checked_axis(axis, shape)) = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced.at(axis)) {
      count *= shape[axis];
      with_ones[axis] = 1;
    } else {
      without.push_back(shape[axis]);
    }
  }
}

Stretch::Stretch(int64_t size, int64_t begin, int64_t end, int64_t step)
    : step(std::clamp(step, -size - 1, size + 1)) {
  if (step == 0) throw InputError("a step is 0; accepted: any other number");
  const auto bounded = [&](int64_t position) {
    const int64_t from_start = position < 0 ? position + size : position;
    return step > 0 ? std::clamp<int64_t>(from_start, 0, size)
                    : std::clamp<int64_t>(from_start, -1, size - 1);
  };
  const int64_t length = (bounded(end) - bounded(begin)) * (step > 0 ? 1 : -1);
  count = std::max<int64_t>(ceil_div(length, std::abs(this->step)), 0);
  first = count > 0 ? bounded(begin) : 0;
}

Slide slide_of(int64_t input, int64_t taps, const Sliding& sliding, size_t axis) {
  constexpr Bounds kLengths{1, 1 << 20};
  const int64_t step = sliding.step.at(axis);
  const int64_t dilation = sliding.dilation.at(axis);
  if (!kLengths.contains(taps) || !kLengths.contains(step) || !kLengths.contains(dilation) ||
      !kLengths.contains((taps - 1) * dilation + 1)) {
    throw InputError(
        "the window has size {}, stride {} and dilation {}; accepted: each from 1, "
        "reaching up to {}",
        taps, step, dilation, kLengths.max);
  }
  const int64_t before = sliding.pad_before.at(axis);
  const int64_t after = sliding.pad_after.at(axis);
  if (std::min(before, after) < 0 || std::max(before, after) > kLengths.max) {
    throw InputError("the pads are {} and {}; accepted: 0 to {}", before, after, kLengths.max);
  }

  const int64_t reach = (taps - 1) * dilation + 1;
  const int64_t padded = before + input + after;
  Slide slide{input, 0, taps, step, dilation, before};
  if (sliding.same_padding) {  // the odd element of padding goes after the data
    slide.output = ceil_div(padded, step);
    slide.pad += std::max<int64_t>((slide.output - 1) * step + reach - padded, 0) / 2;
  } else if (sliding.ceil_mode) {  // but no window starts after the data
    slide.output = std::min(ceil_div(padded - reach, step) + 1, ceil_div(before + input, step));
  } else {
    slide.output = ceil_div(padded - reach + 1, step);
  }
  slide.output = std::max<int64_t>(slide.output, 0);
  return slide;
}

}  // namespace tilesim
