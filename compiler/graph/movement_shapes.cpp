#include "compiler/graph/movement_shapes.h"

#include <bit>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/tensor.h"

namespace tilesim {
namespace {

constexpr Bounds kSizes{0, kMaxTensorBytes};

/// There may be more of them, or larger ones, than a shape can hold.
Dims shape_from(std::initializer_list<Numbers> parts) {
  std::vector<int64_t> sizes;
  for (const Numbers part : parts) sizes.insert(sizes.end(), part.begin(), part.end());
  return checked_shape(sizes, DataType::int8);
}

bool are_sizes(Numbers values) {
  return std::ranges::all_of(values, [](int64_t value) { return kSizes.contains(value); });
}

int64_t nonzero_product(const Dims& shape) {
  Dims nonzero;
  for (const int64_t size : shape) nonzero.push_back(std::max<int64_t>(size, 1));
  return nonzero.product();
}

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

int64_t checked_side(int64_t side) {
  constexpr Bounds kSides{1, 1 << 15};
  if (kSides.contains(side)) return side;
  throw InputError("the block size is {}; accepted: {} to {}", side, kSides.min, kSides.max);
}

int64_t exact_quotient(int64_t count, std::string_view what, int64_t divisor) {
  if (count % divisor == 0) return count / divisor;
  throw InputError("there are {} {}; accepted: a multiple of {}", count, what, divisor);
}

}  // namespace

Dims reshaped_shape(const Dims& shape, Numbers sizes) {
  std::vector<int64_t> wanted(sizes.begin(), sizes.end());
  if (const auto open = std::ranges::find(wanted, -1); open != wanted.end()) {
    *open = 1;
    const Dims rest = shape_from({wanted});
    *open = rest.product() > 0 ? shape.product() / rest.product()
                               : nonzero_product(shape) / nonzero_product(rest);
  }
  const Dims result = shape_from({wanted});
  if (result.product() == shape.product()) return result;
  throw InputError("a tensor of shape {} would become {}; accepted: as many elements",
                   bracketed(shape), bracketed(sizes));
}

Dims squeezed_shape(const Dims& shape, Numbers axes) {
  Dims ones;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) ones.push_back(axis);
  }
  const ReducedShape left(shape, axes.empty() ? Numbers(ones) : axes);
  if (left.count == 1) return left.without;
  throw InputError("the axes are {} of {}; accepted: axes of size 1", bracketed(axes),
                   bracketed(shape));
}

Dims with_new_axis(const Dims& shape, int64_t axis, int64_t size) {
  const size_t at = checked_axis(axis, shape_from({shape, Dims{size}}));
  return shape_from({shape.part(0, at), Dims{size}, shape.part(at, shape.size())});
}

Dims tiled_shape(const Dims& shape, Numbers multiples) {
  if (multiples.size() != shape.size() || !are_sizes(multiples)) {
    throw InputError("the multiples are {}; accepted: 0 to {} for each axis of {}",
                     bracketed(multiples), kSizes.max, bracketed(shape));
  }
  Dims result = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) result[axis] *= multiples[axis];
  return result;
}

Dims joined_shape(std::span<const Dims> parts, size_t axis) {
  Dims shape = parts[0];
  int64_t total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (axis < parts[i].size()) shape[axis] = parts[i][axis];
    if (parts[i] != shape) {
      throw InputError("the input {} has shape {}; accepted: {}", i, bracketed(parts[i]),
                       bracketed(shape));
    }
    total += shape[axis];
  }
  shape[axis] = total;
  return shape;
}

std::vector<int64_t> split_lengths(int64_t whole, size_t count) {
  const auto parts = static_cast<int64_t>(count);
  if (parts > 0 && whole % parts == 0) return std::vector(count, whole / parts);
  throw InputError("it has {} outputs; accepted: a divisor of {}", parts, whole);
}

std::vector<int64_t> split_lengths(int64_t whole, Numbers sizes) {
  std::vector<int64_t> lengths(sizes.begin(), sizes.end());
  int64_t rest = whole;
  for (const int64_t size : sizes) rest -= std::clamp<int64_t>(size, 0, whole + 1);
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end()) {
    *open = std::exchange(rest, 0);
  }
  if (rest == 0 && are_sizes(lengths)) return lengths;
  throw InputError("the sizes are {}; accepted: a sum of {}, with one -1 at most", bracketed(sizes),
                   whole);
}

Dims sliced_shape(const Dims& shape, Numbers begins, Numbers sizes) {
  Dims result = shape;
  bool fits = begins.size() == shape.size() && sizes.size() == shape.size() && are_sizes(begins);
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    const int64_t rest = shape[axis] - begins[axis];
    result[axis] = sizes[axis] == -1 ? rest : sizes[axis];
    fits = Bounds{0, rest}.contains(result[axis]);
  }
  if (fits) return result;
  throw InputError("the slice has size {} from {}; accepted: one within {}", bracketed(sizes),
                   bracketed(begins), bracketed(shape));
}

StridedSlice::StridedSlice(const Dims& shape, Numbers begins, Numbers ends, Numbers steps,
                           const SliceMasks& masks) {
  size_t named = 0;  // axes of the input that have an entry of their own
  for (size_t i = 0; i < std::min(begins.size(), kMaxRank); ++i) {
    named += has(masks.ellipsis | masks.new_axis, i) ? 0 : 1;
  }
  if (ends.size() != begins.size() || steps.size() != begins.size() || begins.size() > kMaxRank ||
      named > shape.size() || std::popcount<uint32_t>(masks.ellipsis) > 1) {
    throw InputError("it slices from {} to {} by {}; accepted: one entry of each for an axis of {}",
                     bracketed(begins), bracketed(ends), bracketed(steps), bracketed(shape));
  }

  std::vector<int64_t> sizes;
  const auto take_whole = [&](size_t count) {
    for (; count > 0; --count) {
      sizes.push_back(taken.emplace_back(shape[taken.size()], 0, INT64_MAX, 1).count);
    }
  };
  for (size_t i = 0; i < begins.size(); ++i) {
    if (has(masks.ellipsis, i)) {
      take_whole(shape.size() - named);
    } else if (has(masks.new_axis, i)) {
      sizes.push_back(1);
    } else {
      taken.push_back(stretch_of(shape[taken.size()], masks, i, begins[i], ends[i], steps[i]));
      if (!has(masks.shrink, i)) sizes.push_back(taken.back().count);
    }
  }
  take_whole(shape.size() - taken.size());
  result = shape_from({sizes});
}

GatherShape::GatherShape(const Dims& table, const Dims& indices, const GatherAttributes& attributes)
    : outer(table.part(0, checked_axis(attributes.axis, table))),
      inner(table.part(outer.size() + 1, table.size())) {
  const int64_t given = attributes.batch_axes;
  const int64_t batch = given < 0 ? given + std::ssize(indices) : given;
  const int64_t most = std::min(std::ssize(outer), std::ssize(indices));
  if (batch < 0 || batch > most) {
    throw InputError("it has {} batch axes; accepted: 0 to {}", batch, most);
  }
  picks = indices.part(batch, indices.size());
  if (const Dims wanted = table.part(0, batch).followed_by(picks); indices != wanted) {
    throw InputError("the indices tensor has shape {}; accepted: {}", bracketed(indices),
                     bracketed(wanted));
  }
  result = shape_from({outer, picks, inner});
}

Dims gather_nd_shape(const Dims& table, const Dims& indices) {
  if (indices.empty() || indices.back() > std::ssize(table)) {
    throw InputError("the indices tensor has shape {}; accepted: a last axis of up to {}",
                     bracketed(indices), table.size());
  }
  return shape_from(
      {indices.part(0, indices.size() - 1), table.part(indices.back(), table.size())});
}

Dims depth_to_space_shape(const Dims& image, int64_t side) {
  const int64_t depth =
      exact_quotient(image[3], "channels", checked_side(side) * checked_side(side));
  return {image[0], image[1] * side, image[2] * side, depth};
}

Dims space_to_depth_shape(const Dims& image, int64_t side) {
  return {image[0], exact_quotient(image[1], "rows", checked_side(side)),
          exact_quotient(image[2], "columns", side), side * side * image[3]};
}

BlockGrid::BlockGrid(const Dims& shape, Numbers sides, Numbers margins,
                     std::string_view margins_role) {
  if (shape.size() != 3 && shape.size() != 4) {
    throw InputError("the input has shape {}; accepted: 3 or 4 axes", bracketed(shape));
  }
  if (sides.size() != shape.size() - 2) {
    throw InputError("the block shape is {}; accepted: {}", bracketed(sides),
                     counted(std::ssize(shape) - 2, "size"));
  }
  if (margins.size() != 2 * sides.size() || !are_sizes(margins)) {
    throw InputError("the {} are {}; accepted: 0 to {} at each end of a block's axes", margins_role,
                     bracketed(margins), kSizes.max);
  }
  for (size_t axis = 0; axis < sides.size(); ++axis) {
    side.at(axis) = checked_side(sides[axis]);
    before.at(axis) = margins[2 * axis];
    after.at(axis) = margins[2 * axis + 1];
  }
}

Dims BlockGrid::batched_shape(Dims image) const {
  image[0] *= side[0] * side[1];
  for (size_t axis = 0; axis + 2 < image.size(); ++axis) {
    image[axis + 1] = exact_quotient(before.at(axis) + image[axis + 1] + after.at(axis),
                                     axis == 0 ? "padded rows" : "padded columns", side.at(axis));
  }
  return image;
}

Dims BlockGrid::image_shape(Dims batched) const {
  batched[0] = exact_quotient(batched[0], "images", side[0] * side[1]);
  for (size_t axis = 0; axis + 2 < batched.size(); ++axis) {
    batched[axis + 1] = batched[axis + 1] * side.at(axis) - before.at(axis) - after.at(axis);
  }
  return batched;
}

}  // namespace tilesim
