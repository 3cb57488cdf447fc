#include "isa/layout/tile.h"

#include "isa/layout/copy_run.h"

namespace tilesim {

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

TileCopy::TileCopy(const Tile& from, const Tile& to) : length_(size_of(from.type)) {
  std::array tiles = {from, to};
  merge_axes(tiles);
  const Dims& shape = tiles[0].shape;
  size_t axes = shape.size();
  if (tiles[0].strides.back() == length_ && tiles[1].strides.back() == length_) {
    length_ *= shape[--axes];
  }
  const size_t outer = axes > 0 ? axes - 1 : 0;
  const auto side = [&](const Tile& tile) {
    return Side{tile.address, tile.strides.part(0, outer), tile.strides[outer]};
  };
  rows_ = shape.part(0, outer);
  runs_ = from.elements() == 0 ? 0 : axes > 0 ? shape[outer] : 1;
  from_ = side(tiles[0]);
  to_ = side(tiles[1]);
}

template <class Element>
void TileCopy::copy_elements(const uint8_t* from, uint8_t* to) const {
  const int64_t count = runs_;
  const int64_t in = from_.run_stride;
  const int64_t out = to_.run_stride;
  if (in == 0 && out == sizeof(Element)) {  // on its own, this loop is put on vectors
    const auto repeated = load_as<Element>(from);
    for (int64_t i = 0; i < count; ++i) store_as(to + i * sizeof(Element), repeated);
    return;
  }
  for (int64_t i = 0; i < count; ++i) store_as(to + i * out, load_as<Element>(from + i * in));
}

void TileCopy::copy_row(const uint8_t* from, uint8_t* to) const {
  switch (length_) {
    case 1: return copy_elements<uint8_t>(from, to);
    case 2: return copy_elements<uint16_t>(from, to);
    case 4: return copy_elements<uint32_t>(from, to);
    default: break;
  }
  for (int64_t i = 0; i < runs_; ++i) {
    copy_run(to + i * to_.run_stride, from + i * from_.run_stride, length_);
  }
}

void TileCopy::operator()(const uint8_t* source, uint8_t* destination) const {
  if (runs_ == 0) return;
  for_each_index(rows_, [&](const Dims& row) {
    copy_row(source + (from_.address.value + row.dot(from_.row_strides)),
             destination + (to_.address.value + row.dot(to_.row_strides)));
  });
}

void gather(const Tile& tile, ByteView memory, ByteSpan dense) {
  TileCopy::gathering(tile)(memory.data(), dense.data());
}

Bytes gather(const Tile& tile, ByteView memory) {
  Bytes dense(tile.bytes());
  gather(tile, memory, dense);
  return dense;
}

void scatter(const Tile& tile, ByteView dense, ByteSpan memory) {
  TileCopy::scattering(tile)(dense.data(), memory.data());
}

}  // namespace tilesim
