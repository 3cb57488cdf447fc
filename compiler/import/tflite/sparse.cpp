// A sparse tensor is a tree, with a level for each axis and then one for each axis of its blocks. A
// node of a dense level has all children, and one of a compressed level lists those that it has.

#include "compiler/import/tflite/sparse.h"

#include "compiler/graph/shapes.h"
#include "isa/base/text.h"
#include "isa/layout/tile.h"

namespace tilesim::tflite {
namespace {

struct SparseLevel {
  int64_t size;
  /// In the dense tensor, from one child to the next.
  int64_t stride;
  bool is_dense;
  std::vector<int64_t> segments;
  std::vector<int64_t> indices;
};

std::vector<int64_t> sparse_list(tfl::IndexList kind, const void* list) {
  if (list == nullptr) return {};
  switch (kind) {
    case tfl::IndexList::Int32s:
      return values_of<int64_t>(static_cast<const tfl::Int32s*>(list)->values());
    case tfl::IndexList::Uint16s:
      return values_of<int64_t>(static_cast<const tfl::Uint16s*>(list)->values());
    case tfl::IndexList::Uint8s:
      return values_of<int64_t>(static_cast<const tfl::Uint8s*>(list)->values());
    default: return {};
  }
}

void require_layout(bool holds, std::string_view what) {
  if (!holds) throw InputError("it is sparse, and its {} do not fit its shape", what);
}

std::vector<SparseLevel> levels_of(const tfl::Sparsity& sparsity, const TensorType& type) {
  const std::vector<int64_t> order = values_of<int64_t>(sparsity.traversal_order());
  const std::vector<int64_t> blocked = values_of<int64_t>(sparsity.block_map());
  const size_t rank = type.shape.size();
  const size_t count = rank + blocked.size();
  require_layout(count <= Dims::kCapacity && length(sparsity.levels()) == count, "levels");
  const Dims axes = checked_permutation(order, Dims::filled(count, 1));

  Dims sizes = type.shape;
  Dims strides = dense_strides(type.shape, type.element);
  for (const int64_t named : blocked) {
    const size_t axis = checked_axis(named, type.shape);
    const int64_t block =
        sparsity.levels()->Get(std::ranges::find(axes, sizes.size()) - axes.begin())->dense_size();
    require_layout(block > 0 && sizes[axis] % block == 0, "blocks");
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  std::vector<SparseLevel> levels;
  for (const int64_t axis : axes) {
    const tfl::Level& stored = *sparsity.levels()->Get(levels.size());
    const SparseLevel& level =
        levels.emplace_back(SparseLevel{sizes[axis], strides[axis], stored.format() == 0,
                                        sparse_list(stored.segments_type(), stored.segments()),
                                        sparse_list(stored.indices_type(), stored.indices())});
    const auto is_child = [&](int64_t index) { return index >= 0 && index < level.size; };
    require_layout(std::ranges::is_sorted(level.segments), "segments");
    require_layout(std::ranges::all_of(level.indices, is_child), "indices");
  }
  return levels;
}

struct Densifier {
  ByteView values;
  int64_t element_bytes;
  Bytes dense;

  /// `node` counts among those of its level.
  void visit(std::span<const SparseLevel> levels, int64_t node, int64_t offset) {
    if (levels.empty()) {
      require_layout((node + 1) * element_bytes <= std::ssize(values), "values");
      std::copy_n(&values[node * element_bytes], element_bytes, &dense[offset]);
      return;
    }
    const auto& [size, stride, is_dense, segments, indices] = levels[0];
    if (is_dense) {
      for (int64_t i = 0; i < size; ++i)
        visit(levels.subspan(1), node * size + i, offset + i * stride);
      return;
    }
    require_layout(node + 1 < std::ssize(segments) && segments[node] >= 0 &&
                       segments[node + 1] <= std::ssize(indices),
                   "segments");
    for (int64_t child = segments[node]; child < segments[node + 1]; ++child)
      visit(levels.subspan(1), child, offset + indices[child] * stride);
  }
};

}  // namespace

Bytes densified(const tfl::Sparsity& sparsity, const TensorType& type, ByteView values) {
  check_fields(sparsity, "its sparsity");
  Densifier densifier{values, size_of(type.element), Bytes(type.bytes())};
  if (type.bytes() > 0) densifier.visit(levels_of(sparsity, type), 0, 0);
  return std::move(densifier.dense);
}

}  // namespace tilesim::tflite
