#include "compiler/kernel/buffer_view.h"

#include <vector>

namespace tilesim {
namespace {

/// A view of the same buffer as `view`, for a tile whose addresses are relative to that buffer.
BufferView within(const BufferView& view, const Tile& tile) {
  return {view.buffer, view.storage, tile.address.value, tile.type, tile.shape, tile.strides};
}

}  // namespace

BufferView BufferView::as(DataType other) const { return within(*this, relative().as(other)); }

BufferView BufferView::slice(size_t axis, int64_t start, int64_t count, int64_t step) const {
  return within(*this, relative().slice(axis, start, count, step));
}

BufferView BufferView::permuted(const Dims& order) const {
  return within(*this, relative().permuted(order));
}

BufferView BufferView::broadcast(const Dims& wanted) const {
  return within(*this, relative().broadcast(wanted));
}

std::optional<BufferView> BufferView::reshaped(const Dims& wanted) const {
  const std::optional<Tile> tile = relative().reshaped(wanted);
  if (!tile) return std::nullopt;
  return within(*this, *tile);
}

BufferView BufferView::dense(const Dims& wanted) const {
  return {buffer, storage, offset, type, wanted, dense_strides(wanted, type)};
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
  std::ranges::transform(views, tiles, views.begin(), within);
}

}  // namespace tilesim
