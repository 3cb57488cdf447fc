#pragma once

// As shapes.h, for the operators that only move elements.

#include <vector>

#include "compiler/graph/shapes.h"

namespace tilesim {

using Numbers = std::span<const int64_t>;

/// The same elements under `sizes`, of which one may be -1 for whatever the others leave.
Dims reshaped_shape(const Dims& shape, Numbers sizes);
/// With no `axes`, all of size 1 go.
Dims squeezed_shape(const Dims& shape, Numbers axes);
/// With one more axis, which is `axis` of the result.
Dims with_new_axis(const Dims& shape, int64_t axis, int64_t size);
Dims tiled_shape(const Dims& shape, Numbers multiples);
/// Of parts that differ only on `axis`.
Dims joined_shape(std::span<const Dims> parts, size_t axis);

/// The lengths of `count` equal parts, or of parts with `sizes`, of which one may be -1.
std::vector<int64_t> split_lengths(int64_t whole, size_t count);
std::vector<int64_t> split_lengths(int64_t whole, Numbers sizes);

/// A size of -1 reaches to the end.
Dims sliced_shape(const Dims& shape, Numbers begins, Numbers sizes);

/// As indexing in NumPy: each entry is a range, one position, a new axis or an ellipsis.
struct StridedSlice {
  StridedSlice(const Dims& shape, Numbers begins, Numbers ends, Numbers steps,
               const SliceMasks& masks);

  std::vector<Stretch> taken;  // of each axis of the input
  Dims result;
};

/// The axes of a gather's table are `outer`, one that is indexed, and `inner`. Those of its indices
/// are the first few of `outer`, and `picks`.
struct GatherShape {
  GatherShape(const Dims& table, const Dims& indices, const GatherAttributes& attributes);

  Dims outer;
  Dims picks;
  Dims inner;
  Dims result;
};
/// Where the last axis of the indices holds coordinates.
Dims gather_nd_shape(const Dims& table, const Dims& indices);

/// For images with their channels last, and square blocks.
Dims depth_to_space_shape(const Dims& image, int64_t side);
Dims space_to_depth_shape(const Dims& image, int64_t side);

/// Blocks whose positions go to the batch, and the margins by which an image is smaller than they
/// are. An image of three axes has one column.
struct BlockGrid {
  BlockGrid(const Dims& shape, Numbers sides, Numbers margins, std::string_view margins_role);

  [[nodiscard]] Dims batched_shape(Dims image) const;
  [[nodiscard]] Dims image_shape(Dims batched) const;

  Sliding::Pair side{1, 1};
  Sliding::Pair before{};
  Sliding::Pair after{};
};

}  // namespace tilesim
