#include "compiler/kernel/buffer_view.h"

#include <vector>

namespace tilesim {
BufferView BufferView::as(DataType other) const { return showing(relative().as(other)); }

BufferView BufferView::slice(size_t axis, int64_t start, int64_t count, int64_t step) const {
  return showing(relative().slice(axis, start, count, step));
}

BufferView BufferView::permuted(const Dims& order) const {
  return showing(relative().permuted(order));
}

BufferView BufferView::broadcast(const Dims& wanted) const {
  return showing(relative().broadcast(wanted));
}

std::optional<BufferView> BufferView::reshaped(const Dims& wanted) const {
  const std::optional<Tile> tile = relative().reshaped(wanted);
  if (!tile) return std::nullopt;
  return showing(*tile);
}

BufferView BufferView::dense(const Dims& wanted) const {
  return {buffer, storage, offset, type, wanted, dense_strides(wanted, type)};
}

std::optional<Tile> relocated(Tile part, const Tile& from, const Tile& to) {
  const Dims start = index_at(part.address.value, from.shape);
  Dims lowest = start;
  Dims highest = start;
  highest.back() += size_of(part.type) - 1;
  for (size_t axis = 0; axis < part.rank(); ++axis) {
    int64_t& stride = part.strides[axis];
    size_t along = 0;
    while (along + 1 < from.rank() && from.strides[along] > std::abs(stride)) ++along;
    if (part.shape[axis] > 1 && stride % from.strides[along] != 0) return std::nullopt;
    const int64_t step = stride / from.strides[along];
    (step < 0 ? lowest : highest)[along] += step * (part.shape[axis] - 1);
    stride = step * to.strides[along];
  }
  for (size_t axis = 0; axis < from.rank(); ++axis) {
    if (lowest[axis] < 0 || highest[axis] >= from.shape[axis]) return std::nullopt;
  }
  part.space = to.space;
  part.address = to.address + start.dot(to.strides);
  return part;
}

void simplify_axes(std::span<Tile> tiles, bool compact) {
  if (compact || tiles[0].elements() == 1) return merge_axes(tiles);
  Dims kept;
  for (const int64_t axis : plain_order(tiles[0].rank())) {
    if (tiles[0].shape[axis] != 1) kept.push_back(axis);
  }
  for (Tile& tile : tiles) tile = tile.permuted(kept);
}

void simplify_axes(std::span<BufferView> views, bool compact) {
  std::vector<Tile> tiles(views.size());
  std::ranges::transform(views, tiles.begin(), &BufferView::relative);
  simplify_axes(tiles, compact);
  std::ranges::transform(views, tiles, views.begin(), &BufferView::showing);
}

}  // namespace tilesim
