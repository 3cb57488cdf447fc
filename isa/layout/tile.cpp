#include "isa/layout/tile.h"

#include <utility>

#include "isa/layout/copy_run.h"

namespace tilesim {
namespace {

/// Calls `visit(address, offset in dense order, length)` for each run. It does what `Runs` does,
/// but with a plain loop along the innermost axis, since a run is often a single element.
template <class Visit>
void for_each_run(Tile tile, Visit visit) {
  if (tile.elements() == 0) return;
  merge_axes({&tile, 1});
  size_t axes = tile.rank();
  int64_t length = size_of(tile.type);
  if (tile.strides.back() == length) length *= tile.shape[--axes];
  if (axes == 0) return visit(tile.address.value, 0, length);

  const int64_t count = tile.shape[axes - 1];
  const int64_t stride = tile.strides[axes - 1];
  int64_t offset = 0;
  for_each_index(tile.shape.part(0, axes - 1), [&](const Dims& row) {
    const int64_t address = tile.address.value + row.dot(tile.strides);
    const int64_t first = std::exchange(offset, offset + count * length);
    for (int64_t i = 0; i < count; ++i) visit(address + i * stride, first + i * length, length);
  });
}

}  // namespace

Dims dense_strides(const Dims& shape, DataType type) { return padded_strides(shape, type, 1); }

Dims padded_strides(const Dims& shape, DataType type, int64_t alignment) {
  const size_t rank = shape.size();
  const size_t padded_axis = rank >= 2 && shape.back() == 1 ? rank - 2 : rank - 1;
  Dims strides = shape;
  int64_t stride = size_of(type);
  for (size_t axis = rank; axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
    if (axis == padded_axis) stride = round_up(stride, alignment);
  }
  return strides;
}

AddressRange Tile::extent() const {
  if (elements() == 0) return {address, address};
  int64_t below = 0;
  int64_t above = size_of(type);
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t reach = (shape[axis] - 1) * strides[axis];
    below += std::min<int64_t>(reach, 0);
    above += std::max<int64_t>(reach, 0);
  }
  return {address + below, address + above};
}

Tile Tile::slice(size_t axis, int64_t start, int64_t count, int64_t step) const {
  Tile part = *this;
  part.address += start * strides[axis];
  part.shape[axis] = count;
  if (count > 1) part.strides[axis] *= step;
  return part;
}

Tile Tile::permuted(const Dims& order) const {
  Tile result{space, address, type, {}, {}};
  for (const int64_t axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

Tile Tile::broadcast(const Dims& wanted) const {
  const Dims own = shape.widened(wanted.size(), 1);
  Tile result{space, address, type, wanted, strides.widened(wanted.size(), 0)};
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (own[axis] != wanted[axis]) result.strides[axis] = 0;
  }
  return result;
}

std::optional<Tile> Tile::reshaped(const Dims& wanted) const {
  Tile result = dense(space, address, type, wanted);
  if (elements() == 0) return result;
  Tile merged = *this;
  merge_axes({&merged, 1});
  // Each merged axis must split exactly into some of the wanted ones.
  size_t source = merged.rank() - 1;
  int64_t covered = 1;
  for (size_t axis = wanted.size(); axis-- > 0;) {
    if (covered == merged.shape[source] && wanted[axis] > 1) {
      --source;
      covered = 1;
    }
    result.strides[axis] = merged.strides[source] * covered;
    covered *= wanted[axis];
    if (merged.shape[source] % covered != 0) return std::nullopt;
  }
  if (!wanted.empty() && wanted.back() == 1) result.strides.back() = size_of(type);
  return result;
}

void merge_axes(std::span<Tile> tiles) {
  size_t kept = 0;
  for (size_t axis = 0; axis < tiles.front().rank(); ++axis) {
    const int64_t size = tiles.front().shape[axis];
    if (size == 1) continue;
    const bool continues = kept > 0 && std::ranges::all_of(tiles, [&](const Tile& tile) {
                             return tile.strides[kept - 1] == tile.strides[axis] * size;
                           });
    const int64_t merged = continues ? tiles.front().shape[kept - 1] * size : size;
    if (!continues) ++kept;
    for (Tile& tile : tiles) {
      tile.shape[kept - 1] = merged;
      tile.strides[kept - 1] = tile.strides[axis];
    }
  }
  for (Tile& tile : tiles) {
    tile.shape.truncate(kept);
    tile.strides.truncate(kept);
    if (kept > 0) continue;
    tile.shape.push_back(1);
    tile.strides.push_back(size_of(tile.type));
  }
}

Runs::Runs(Tile tile) : address_(tile.address), length_(size_of(tile.type)) {
  merge_axes({&tile, 1});
  size_t outer = tile.rank();
  if (tile.strides.back() == length_) length_ *= tile.shape[--outer];
  shape_ = tile.shape.part(0, outer);
  strides_ = tile.strides.part(0, outer);
  index_ = Dims::filled(outer, 0);
}

void gather(const Tile& tile, ByteView memory, ByteSpan dense) {
  for_each_run(tile, [=](int64_t address, int64_t offset, int64_t length) {
    copy_run(&dense[offset], &memory[address], length);
  });
}

Bytes gather(const Tile& tile, ByteView memory) {
  Bytes dense(tile.bytes());
  gather(tile, memory, dense);
  return dense;
}

void scatter(const Tile& tile, ByteView dense, ByteSpan memory) {
  for_each_run(tile, [=](int64_t address, int64_t offset, int64_t length) {
    copy_run(&memory[address], &dense[offset], length);
  });
}

}  // namespace tilesim
